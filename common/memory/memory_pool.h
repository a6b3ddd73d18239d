#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <limits>
#include <utility>

namespace asofdb {

// Counts the bytes held by the server, a query or an operator, and passes each charge to its
// parent. Thread-safe. A pool must outlive its children and everything charged to it.
class MemoryPool {
 public:
  static constexpr size_t unlimited = std::numeric_limits<size_t>::max() / 2;

  explicit MemoryPool(size_t limit = unlimited) : limit_(limit) {}
  explicit MemoryPool(MemoryPool& parent, size_t limit = unlimited)
      : parent_(&parent), limit_(limit) {}
  // For work that must go on, and bounds its memory itself. Such a pool refuses nothing, but its
  // charges leave less of the parent's limit to others.
  struct NeverRefuses {};
  MemoryPool(MemoryPool& parent, NeverRefuses)
      : parent_(&parent), limit_(unlimited), never_refuses_(true) {}
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;

  // Throws 53200 if a limit would be passed even after reclaiming.
  void charge(size_t bytes);
  bool try_charge(size_t bytes);
  void release(size_t bytes);

  // Called with the excess over `budget::cache_gives_way`, on the charging thread: a cache gives
  // memory back here. Set it while no other thread uses the pool.
  void set_reclaimer(std::function<void(size_t bytes)> reclaim) { reclaim_ = std::move(reclaim); }

  size_t used() const { return used_.load(std::memory_order_relaxed); }
  size_t peak() const { return peak_.load(std::memory_order_relaxed); }
  // The tightest limit of this pool and its ancestors.
  size_t limit() const;

 private:
  bool try_add(size_t bytes);
  void overdraw(size_t bytes);

  MemoryPool* parent_ = nullptr;
  size_t limit_;
  bool never_refuses_ = false;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> peak_ = 0;
  std::function<void(size_t)> reclaim_;
};

// A charge for memory that is allocated some other way, released on destruction.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  explicit MemoryCharge(MemoryPool& pool) : pool_(&pool) {}
  MemoryCharge(MemoryCharge&& other) noexcept
      : pool_(other.pool_), bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryCharge& operator=(MemoryCharge&& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryCharge() { resize(0); }

  void add(size_t bytes) { resize(bytes_ + bytes); }
  void resize(size_t bytes);
  size_t bytes() const { return bytes_; }

 private:
  MemoryPool* pool_ = nullptr;
  size_t bytes_ = 0;
};

}  // namespace asofdb
