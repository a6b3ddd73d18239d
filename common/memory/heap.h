#pragma once

#include <cstddef>
#include <string>

#include "common/memory/memory_pool.h"
#include "common/memory/thread_bound.h"

// Holds to the memory limit what no operator accounts for: values on their way through a function
// or a pipeline, and the freed memory that the allocator keeps. Thread-safe.
namespace asofdb {

// Until this is called, and after it is called with null, the rest does nothing.
void set_process_pool(MemoryPool* pool);

// Marks work on this thread whose memory is up to the user, and that can fail at any allocation.
// While one lives, the process's pool is charged for:
// - a large Buffer with no pool, for as long as the buffer lives;
// - whatever else the thread has allocated and not freed, in steps of 2 MB, until the outermost
//   watch ends. `new` throws std::bad_alloc if that does not fit.
// It must not be held across a suspension.
class HeapWatch {
 public:
  HeapWatch();
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;
  ~HeapWatch();

  // Hands over what has been charged so far, for a result that outlives the watch.
  MemoryCharge take_charge();

 private:
  ThreadBound thread_bound_;
};

// Suspends this thread's watch. A charge may evict from the block cache, so the cache needs this
// to allocate under its lock.
class UnwatchedHeap {
 public:
  UnwatchedHeap();
  UnwatchedHeap(const UnwatchedHeap&) = delete;
  UnwatchedHeap& operator=(const UnwatchedHeap&) = delete;
  ~UnwatchedHeap();

 private:
  ThreadBound thread_bound_;
  int watches_;
};

// A string of this thread's for temporary use. If a watch was charged for it, it is freed with the
// outermost watch.
std::string& thread_scratch();

// Lets other threads use the memory that this one allocated and they have since freed. The
// allocator does so by itself only for a thread that keeps allocating.
void collect_thread_heap();

// These are for Buffer. The first returns whether it charged, and the charge may outlive the pool.
bool charge_if_watched(size_t bytes);
void release_watched(size_t bytes);
// Now and then, has the allocator return freed memory if the process has outgrown its limit.
void note_allocation(size_t bytes);
// Call before freeing. While the process holds much more than is charged, this gives a sizable
// buffer's pages to the kernel: the allocator would keep them for the thread that first had them.
void note_freeing(void* memory, size_t bytes);

}  // namespace asofdb
