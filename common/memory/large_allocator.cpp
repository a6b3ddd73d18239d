#include "common/memory/large_allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <mutex>
#include <new>

#include "common/memory/heap.h"

namespace asofdb {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;

// Eight sizes for each power of two, so that similar requests share mappings and waste little.
size_t mapping_size(size_t size) {
  const size_t step = std::bit_floor(size) / 8;
  return (size + step - 1) / step * step;
}

void* map_aligned(size_t size) {
  void* mapped = mmap(nullptr, size + huge_page_bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const size_t head = -reinterpret_cast<uintptr_t>(mapped) % huge_page_bytes;
  char* start = static_cast<char*>(mapped) + head;
  if (head > 0) munmap(mapped, head);
  munmap(start + size, huge_page_bytes - head);
  madvise(start, size, MADV_HUGEPAGE);
  return start;
}

class MappingReserve {
 public:
  void* take(size_t size) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(kept_.rbegin(), kept_.rend(),
                                    [&](const Mapping& mapping) { return mapping.size == size; });
    if (found == kept_.rend()) return nullptr;
    void* memory = found->memory;
    kept_.erase(std::next(found).base());
    bytes_ -= size;
    return memory;
  }

  void give(void* memory, size_t size) {
    const UnwatchedHeap unwatched;  // a charge would come back here, for the lock
    std::unique_lock lock(mutex_);
    kept_.insert(size > limit_ ? kept_.begin() : kept_.end(), {memory, size});
    bytes_ += size;
    trim(lock);
  }

  void set_limit(size_t limit) {
    std::unique_lock lock(mutex_);
    limit_ = limit;
    trim(lock);
  }

  size_t bytes() {
    const std::lock_guard lock(mutex_);
    return bytes_;
  }

 private:
  struct Mapping {
    void* memory;
    size_t size;
  };

  void trim(std::unique_lock<std::mutex>& lock) {
    while (bytes_ > limit_) {
      const Mapping oldest = kept_.front();
      kept_.pop_front();
      bytes_ -= oldest.size;
      lock.unlock();
      munmap(oldest.memory, oldest.size);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::deque<Mapping> kept_;
  size_t bytes_ = 0;
  size_t limit_ = 0;
};

MappingReserve& mapping_reserve() {
  // Never destroyed: buffers with static lifetime may be freed after it would be.
  static auto* reserve = new MappingReserve;
  return *reserve;
}

}  // namespace

void* allocate_large(size_t size) {
  void* reused = mapping_reserve().take(mapping_size(size));
  return reused != nullptr ? reused : map_aligned(mapping_size(size));
}

void free_large(void* memory, size_t size) {
  mapping_reserve().give(memory, mapping_size(size));
}

void set_large_allocation_reserve(size_t bytes) {
  mapping_reserve().set_limit(bytes);
}

size_t large_allocation_reserve_bytes() {
  return mapping_reserve().bytes();
}

}  // namespace asofdb
