#pragma once

#include <cstddef>

#include "common/memory/memory_pool.h"

// Holds to the memory limit what no operator accounts for: values on their way through a function
// or a pipeline, and the freed memory that the allocator keeps. Thread-safe.
namespace asofdb {

// Until this is called, and after it is called with null, the rest does nothing.
void set_process_pool(MemoryPool* pool);

// Marks work on this thread whose memory is up to the user, and that can fail at any allocation.
// While one lives, a large Buffer with no pool is charged to the process's, and a very large `new`
// throws std::bad_alloc unless it would fit. It must not be held across a suspension.
class HeapWatch {
 public:
  HeapWatch();
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;
  ~HeapWatch();
};

// Counts what this thread allocates and has not freed, for work such as planning that can build any
// amount out of small pieces. One within another does nothing. It must not be held across a
// suspension.
class HeapMeter {
 public:
  HeapMeter();
  HeapMeter(const HeapMeter&) = delete;
  HeapMeter& operator=(const HeapMeter&) = delete;
  ~HeapMeter();

  // Charges the count to the process's pool until the meter ends, if there is one and it has moved
  // far enough. Throws 53200. `new` cannot do it, since its caller may hold the block cache's lock.
  static void settle();

 private:
  MemoryCharge charge_;
};

// Lets other threads use the memory that this one allocated and they have since freed. The
// allocator does so by itself only for a thread that keeps allocating.
void collect_thread_heap();

// These are for Buffer. The first returns whether it charged, and the charge may outlive the pool.
bool charge_if_watched(size_t bytes);
void release_watched(size_t bytes);
// Now and then, has the allocator return freed memory if the process has outgrown its limit.
void note_allocation(size_t bytes);

}  // namespace asofdb
