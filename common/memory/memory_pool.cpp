#include "common/memory/memory_pool.h"

#include <algorithm>

#include "common/error.h"
#include "common/memory/memory_budget.h"

namespace asofdb {

void MemoryPool::charge(size_t bytes) {
  if (try_charge(bytes)) return;
  throw SqlError(SqlState::OutOfMemory, "out of memory")
      .with_detail(fmt::format("A request for {} bytes would pass the memory limit of {} bytes.",
                               bytes, limit()))
      .with_hint("Raise memory_limit, or run fewer large queries at once.");
}

bool MemoryPool::try_charge(size_t bytes) {
  if (parent_ != nullptr && !parent_->try_charge(bytes)) {
    if (!never_refuses_) return false;
    parent_->overdraw(bytes);
  }
  const size_t comfortable = budget::cache_gives_way.of(limit_);
  if (reclaim_ && bytes <= limit_) {
    if (const size_t wanted = used() + bytes; wanted > comfortable) reclaim_(wanted - comfortable);
  }
  // Other threads may take what was reclaimed before this one can.
  constexpr int max_reclaims = 32;
  for (int reclaims = 0; !try_add(bytes); ++reclaims) {
    if (!reclaim_ || bytes > limit_ || reclaims == max_reclaims) {
      if (parent_ != nullptr) parent_->release(bytes);
      return false;
    }
    if (const size_t wanted = used() + bytes; wanted > limit_) reclaim_(wanted - limit_);
  }
  return true;
}

bool MemoryPool::try_add(size_t bytes) {
  size_t before = used();
  do {
    if (bytes > limit_ - std::min(before, limit_)) return false;
  } while (!used_.compare_exchange_weak(before, before + bytes, std::memory_order_relaxed));
  size_t highest = peak();
  while (highest < before + bytes &&
         !peak_.compare_exchange_weak(highest, before + bytes, std::memory_order_relaxed)) {
  }
  return true;
}

void MemoryPool::overdraw(size_t bytes) {
  for (MemoryPool* pool = this; pool != nullptr; pool = pool->parent_) {
    pool->used_.fetch_add(bytes, std::memory_order_relaxed);
  }
}

void MemoryPool::release(size_t bytes) {
  for (MemoryPool* pool = this; pool != nullptr; pool = pool->parent_) {
    pool->used_.fetch_sub(bytes, std::memory_order_relaxed);
  }
}

size_t MemoryPool::limit() const {
  return parent_ != nullptr ? std::min(limit_, parent_->limit()) : limit_;
}

void MemoryCharge::resize(size_t bytes) {
  if (pool_ != nullptr && bytes > bytes_) pool_->charge(bytes - bytes_);
  if (pool_ != nullptr && bytes < bytes_) pool_->release(bytes_ - bytes);
  bytes_ = bytes;
}

}  // namespace asofdb
