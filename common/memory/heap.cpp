#include "common/memory/heap.h"

#include <fcntl.h>
#include <malloc.h>
#include <mimalloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "common/memory/large_allocator.h"
#include "common/memory/memory_budget.h"

// These are null in a program that has another allocator.
#pragma weak mi_collect
#pragma weak mi_option_get
#pragma weak mi_option_set

namespace asofdb {
namespace {

std::atomic<MemoryPool*> process_pool = nullptr;
std::atomic<bool> returns_freed_pages = false;
constinit thread_local int heap_watches = 0;
constinit thread_local size_t bytes_since_check = 0;
// What the thread has allocated under its watch and not freed, and how much of that is charged.
constinit thread_local size_t watched_bytes = 0;
constinit thread_local size_t charged_bytes = 0;

// Ordinary statements stay below this, and so are planned and run however full memory is.
constexpr size_t charge_step = size_t{2} << 20;
// Less is not worth a system call.
constexpr size_t least_returned_bytes = size_t{256} << 10;

MemoryPool* watched_pool() {
  return heap_watches > 0 ? process_pool.load(std::memory_order_acquire) : nullptr;
}

struct ResidentBytes {
  size_t total = 0;
  size_t anonymous = 0;  // without the program's code and other mapped files
};

// Zero if it cannot be told.
ResidentBytes resident_bytes() {
  static const int descriptor = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  char text[128] = {};
  if (pread(descriptor, text, sizeof(text) - 1, 0) <= 0) return {};
  char* field = text;
  const auto next_bytes = [&] { return std::strtoull(field, &field, 10) * sysconf(_SC_PAGESIZE); };
  next_bytes();  // the address space
  const size_t total = next_bytes();
  return {total, total - next_bytes()};
}

// mimalloc keeps freed pages for small allocations, as the reserve does for large ones, which saves
// page faults. But a thread can return only its own pages, and an idle one never does. So the
// keeping must end before the limit is reached: as soon as much is resident that is not charged.
void check_process_size(const MemoryPool& pool) {
  const size_t limit = pool.limit();
  const ResidentBytes resident = resident_bytes();
  const bool is_short = resident.total > limit;
  const bool holds_excess = resident.anonymous > pool.used() + large_allocation_reserve_bytes() +
                                                     budget::uncharged.of(limit);
  returns_freed_pages.store(holds_excess, std::memory_order_relaxed);
  set_large_allocation_reserve(
      (is_short ? budget::freed_buffers_when_short : budget::freed_buffers).of(limit));
  static const long usual_delay = mi_option_get(mi_option_decommit_delay);
  mi_option_set(mi_option_decommit_delay, is_short || holds_excess ? 0 : usual_delay);
  if (is_short) mi_collect(true);
}

void count_towards_size_check(size_t bytes) {
  constexpr size_t least_interval = size_t{2} << 20;
  bytes_since_check += bytes;
  if (bytes_since_check < least_interval || mi_collect == nullptr) return;
  const MemoryPool* pool = process_pool;
  if (pool == nullptr || bytes_since_check < budget::between_size_checks.of(pool->limit())) return;
  bytes_since_check = 0;
  check_process_size(*pool);
}

void lower_charge_to(size_t bytes) {
  release_watched(charged_bytes - bytes);
  charged_bytes = bytes;
}

void raise_charge_to(size_t bytes) {
  MemoryPool* pool = watched_pool();
  if (pool == nullptr) return;
  const UnwatchedHeap unwatched;
  const size_t more = bytes - charged_bytes;
  if (!pool->try_charge(more)) throw std::bad_alloc();
  charged_bytes = bytes;
  note_allocation(more);
}

[[maybe_unused]] void* allocate_watched(size_t size) {
  if (size > MemoryPool::unlimited) throw std::bad_alloc();
  // A small allocation is the likelier to come from code that cannot handle a failure, such as a
  // destructor. So it is charged only if no larger one has come along for a further step.
  constexpr size_t small_bytes = 4096;
  const size_t tolerated = size < small_bytes ? 2 * charge_step : charge_step;
  if (watched_bytes + size >= charged_bytes + tolerated) raise_charge_to(watched_bytes + size);
  void* memory = std::malloc(size);
  watched_bytes += malloc_usable_size(memory);
  return memory;
}

// The memory may be older than the watch, and freeing that earns no credit.
[[maybe_unused]] void note_watched_free(void* memory) {
  watched_bytes -= std::min(watched_bytes, malloc_usable_size(memory));
  if (charged_bytes >= watched_bytes + charge_step) lower_charge_to(watched_bytes);
}

}  // namespace

void set_process_pool(MemoryPool* pool) {
  process_pool = pool;
  set_large_allocation_reserve(pool != nullptr ? budget::freed_buffers.of(pool->limit()) : 0);
}

HeapWatch::HeapWatch() {
  ++heap_watches;
}

HeapWatch::~HeapWatch() {
  if (--heap_watches > 0) return;
  watched_bytes = 0;
  if (charged_bytes == 0) return;
  std::string().swap(thread_scratch());
  lower_charge_to(0);
}

MemoryCharge HeapWatch::take_charge() {
  MemoryPool* pool = process_pool;
  if (charged_bytes == 0 || pool == nullptr) return {};
  std::string().swap(thread_scratch());
  const size_t bytes = std::exchange(watched_bytes, 0);
  lower_charge_to(0);
  MemoryCharge charge(*pool);
  charge.add(bytes);
  return charge;
}

UnwatchedHeap::UnwatchedHeap() : watches_(std::exchange(heap_watches, 0)) {}

UnwatchedHeap::~UnwatchedHeap() {
  heap_watches = watches_;
}

std::string& thread_scratch() {
  thread_local std::string scratch;
  return scratch;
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
  count_towards_size_check(bytes);
}

void note_freeing(void* memory, size_t bytes) {
  count_towards_size_check(bytes);
  if (bytes < least_returned_bytes || !returns_freed_pages.load(std::memory_order_relaxed)) return;
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t head = -reinterpret_cast<uintptr_t>(memory) % page;
  madvise(static_cast<char*>(memory) + head, (bytes - head) / page * page, MADV_DONTNEED);
}

}  // namespace asofdb

// The sanitizers have their own.
#ifndef ASOFDB_SANITIZED

void* operator new(size_t size) {
  if (size >= asofdb::charge_step && asofdb::heap_watches == 0) asofdb::note_allocation(size);
  void* memory = asofdb::heap_watches > 0 ? asofdb::allocate_watched(size) : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void operator delete(void* memory) noexcept {
  if (asofdb::heap_watches > 0) asofdb::note_watched_free(memory);
  std::free(memory);
}

void operator delete(void* memory, size_t size) noexcept {
  if (size >= asofdb::least_returned_bytes) asofdb::note_freeing(memory, size);
  operator delete(memory);
}

#endif
