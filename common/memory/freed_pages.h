#pragma once

#include <cstddef>

namespace asofdb {

// Call before freeing. While the process holds much more than is charged, this gives a sizable
// buffer's pages to the kernel: the allocator would keep them for the thread that first had them.
// It is defined in heap.cpp, which knows the process's pool and size.
void note_freeing(void* memory, size_t bytes);

}  // namespace asofdb
