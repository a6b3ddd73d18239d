#include "storage/index/sort_allowance.h"

#include <algorithm>

#include "common/memory/memory_budget.h"

namespace asofdb {

SortAllowance::SortAllowance(Scheduler& scheduler, MemoryPool& memory)
    : pool_(memory, MemoryPool::NeverRefuses{}),
      total_bytes_(budget::index_sorts.of(memory.limit())),
      freed_(scheduler) {}

// Enough for a part of the usual size with any short key.
size_t SortAllowance::run_bytes() const {
  return std::min(total_bytes_, size_t{96} << 20);
}

Task<SortAllowance::Turn> SortAllowance::take(size_t bytes) {
  bytes = std::min(bytes, run_bytes());
  bool is_taken = false;
  co_await freed_.wait_until([&] {
    const std::lock_guard lock(mutex_);
    if (!is_taken && taken_bytes_ + bytes <= total_bytes_) {
      taken_bytes_ += bytes;
      is_taken = true;
    }
    return is_taken;
  });
  co_return Turn(this, [this, bytes](void*) {
    {
      const std::lock_guard lock(mutex_);
      taken_bytes_ -= bytes;
    }
    freed_.notify_all();
  });
}

}  // namespace asofdb
