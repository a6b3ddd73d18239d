#include "common/memory/heap.h"

#include <fcntl.h>
#include <malloc.h>
#include <mimalloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "common/memory/large_allocator.h"

// These are null in a program that has another allocator.
#pragma weak mi_collect
#pragma weak mi_option_get
#pragma weak mi_option_set

namespace asofdb {
namespace {

std::atomic<MemoryPool*> process_pool = nullptr;
constinit thread_local int heap_watches = 0;
constinit thread_local size_t bytes_since_look = 0;
constinit thread_local HeapMeter* heap_meter = nullptr;
constinit thread_local int64_t metered_bytes = 0;

MemoryPool* watched_pool() {
  return heap_watches > 0 ? process_pool.load(std::memory_order_acquire) : nullptr;
}

// Zero if it cannot be told.
size_t resident_bytes() {
  static const int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  char text[128] = {};
  if (pread(descriptor, text, sizeof(text) - 1, 0) <= 0) return 0;
  char* second_field = nullptr;
  std::strtoull(text, &second_field, 10);
  return std::strtoull(second_field, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

// mimalloc keeps freed pages for small allocations, as the reserve does for large ones. That saves
// page faults, so it ends only while memory is short. A thread can return only its own pages.
void return_freed_memory(size_t limit) {
  const bool is_short = resident_bytes() > limit;
  set_large_allocation_reserve(is_short ? limit / 32 : limit / 8);
  static const long usual_delay = mi_option_get(mi_option_decommit_delay);
  mi_option_set(mi_option_decommit_delay, is_short ? 0 : usual_delay);
  if (is_short) mi_collect(true);
}

// Twice over, since what a function builds is then copied into a vector.
[[maybe_unused]] void require_room(size_t bytes) {
  MemoryPool* pool = watched_pool();
  if (pool == nullptr) return;
  if (bytes > MemoryPool::unlimited || !pool->try_charge(2 * bytes)) throw std::bad_alloc();
  pool->release(2 * bytes);
}

}  // namespace

void set_process_pool(MemoryPool* pool) {
  process_pool = pool;
  set_large_allocation_reserve(pool != nullptr ? pool->limit() / 8 : 0);
}

HeapWatch::HeapWatch() {
  ++heap_watches;
}

HeapWatch::~HeapWatch() {
  --heap_watches;
}

HeapMeter::HeapMeter() {
  MemoryPool* pool = process_pool;
  if (heap_meter != nullptr || pool == nullptr) return;
  charge_ = MemoryCharge(*pool);
  heap_meter = this;
  metered_bytes = 0;
}

HeapMeter::~HeapMeter() {
  if (heap_meter == this) heap_meter = nullptr;
}

void HeapMeter::settle() {
  // Ordinary statements stay below this, and so are planned however full memory is.
  constexpr int64_t step = int64_t{2} << 20;
  if (heap_meter == nullptr) return;
  const int64_t bytes = std::max<int64_t>(metered_bytes, 0);
  MemoryCharge& charge = heap_meter->charge_;
  if (std::abs(bytes - static_cast<int64_t>(charge.bytes())) >= step) charge.resize(bytes);
}

void collect_thread_heap() {
  if (mi_collect != nullptr) mi_collect(false);
}

bool charge_if_watched(size_t bytes) {
  MemoryPool* pool = watched_pool();
  if (pool != nullptr) pool->charge(bytes);
  return pool != nullptr;
}

void release_watched(size_t bytes) {
  if (MemoryPool* pool = process_pool) pool->release(bytes);
}

void note_allocation(size_t bytes) {
  constexpr size_t least_interval = size_t{2} << 20;
  bytes_since_look += bytes;
  if (bytes_since_look < least_interval || mi_collect == nullptr) return;
  const MemoryPool* pool = process_pool;
  if (pool == nullptr || bytes_since_look < pool->limit() / 128) return;
  bytes_since_look = 0;
  return_freed_memory(pool->limit());
}

}  // namespace asofdb

// The sanitizers have their own.
#ifndef ASOFDB_SANITIZED

void* operator new(size_t size) {
  constexpr size_t very_large_bytes = size_t{4} << 20;
  if (size >= very_large_bytes) [[unlikely]] {
    asofdb::require_room(size);
    asofdb::note_allocation(size);
  }
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  if (asofdb::heap_meter != nullptr) {
    asofdb::metered_bytes += static_cast<int64_t>(malloc_usable_size(memory));
  }
  return memory;
}

void operator delete(void* memory) noexcept {
  if (asofdb::heap_meter != nullptr) {
    asofdb::metered_bytes -= static_cast<int64_t>(malloc_usable_size(memory));
  }
  std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept {
  operator delete(memory);
}

#endif
