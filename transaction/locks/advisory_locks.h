#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "transaction/locks/lock_manager.h"

namespace asofdb {

struct AdvisoryLock {
  LockTag tag;
  LockMode mode;

  friend auto operator<=>(const AdvisoryLock&, const AdvisoryLock&) = default;
};

enum class LockSpan : uint8_t { Session, Transaction };

// One session's advisory locks, each of which it may hold several times over. Thread-safe.
class AdvisoryLocks {
 public:
  // The locks are charged to `memory`.
  AdvisoryLocks(LockManager& manager, LockOwner owner, MemoryPool& memory)
      : manager_(manager), owner_(owner), charge_(memory) {}
  ~AdvisoryLocks();

  // Both throw 53200. The second also throws what LockManager::acquire does.
  bool try_lock(AdvisoryLock lock, LockSpan span);
  Task<void> lock(AdvisoryLock lock, LockSpan span, LockWait wait);

  // These two are for LockSpan::Session. The first returns whether the lock was held.
  bool unlock(AdvisoryLock lock);
  void unlock_all();

  // A point in the transaction. Zero is its start.
  size_t mark() const;
  // Frees the transaction's locks that were taken since. With `is_undone`, for a statement that
  // will run again, the session's go too.
  void release_since(size_t mark, bool is_undone = false);

 private:
  struct Holds {
    uint64_t by_session = 0;
    bool by_transaction = false;
  };

  // These need the mutex.
  void make_room();
  void add_hold(AdvisoryLock lock, LockSpan span);
  void release_unheld(const std::vector<AdvisoryLock>& locks);

  LockManager& manager_;
  const LockOwner owner_;
  mutable std::mutex mutex_;
  std::map<AdvisoryLock, Holds> holds_;
  std::vector<std::pair<AdvisoryLock, LockSpan>> taken_;  // in this transaction, in order
  MemoryCharge charge_;
};

}  // namespace asofdb
