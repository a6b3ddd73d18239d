#pragma once

namespace asofdb {

// Lets other threads use the memory that this one allocated and they have since freed. The
// allocator does so by itself only for a thread that keeps allocating.
void collect_thread_heap();

}  // namespace asofdb
