#include "transaction/locks/advisory_locks.h"

namespace asofdb {
namespace {

// The memory that one lock takes, here and in the LockManager.
constexpr size_t advisory_lock_bytes = 256;

}  // namespace

AdvisoryLocks::~AdvisoryLocks() {
  release_since(0);
  unlock_all();
}

void AdvisoryLocks::make_room() {
  charge_.resize((holds_.size() + 1) * advisory_lock_bytes + taken_.size() * sizeof(taken_[0]));
}

void AdvisoryLocks::add_hold(AdvisoryLock lock, LockSpan span) {
  Holds& holds = holds_[lock];
  if (span == LockSpan::Session) {
    ++holds.by_session;
  } else if (std::exchange(holds.by_transaction, true)) {
    return;
  }
  taken_.emplace_back(lock, span);
}

void AdvisoryLocks::release_unheld(const std::vector<AdvisoryLock>& locks) {
  std::map<LockTag, LockModes> released;
  for (const AdvisoryLock& lock : locks) {
    const auto found = holds_.find(lock);
    if (found == holds_.end() || found->second.by_session > 0 || found->second.by_transaction) {
      continue;
    }
    holds_.erase(found);
    released[lock.tag] |= mode_bit(lock.mode);
  }
  manager_.release(owner_, released);
  charge_.resize(std::min(charge_.bytes(), holds_.size() * advisory_lock_bytes));
}

bool AdvisoryLocks::try_lock(AdvisoryLock lock, LockSpan span) {
  const std::lock_guard guard(mutex_);
  make_room();
  if (!holds_.contains(lock) && !manager_.try_acquire(owner_, lock.tag, lock.mode)) return false;
  add_hold(lock, span);
  return true;
}

Task<void> AdvisoryLocks::lock(AdvisoryLock lock, LockSpan span, LockWait wait) {
  if (try_lock(lock, span)) co_return;
  co_await manager_.acquire(owner_, lock.tag, lock.mode, wait);
  const std::lock_guard guard(mutex_);
  add_hold(lock, span);
}

bool AdvisoryLocks::unlock(AdvisoryLock lock) {
  const std::lock_guard guard(mutex_);
  const auto found = holds_.find(lock);
  if (found == holds_.end() || found->second.by_session == 0) return false;
  --found->second.by_session;
  release_unheld({lock});
  return true;
}

void AdvisoryLocks::unlock_all() {
  const std::lock_guard guard(mutex_);
  std::vector<AdvisoryLock> locks;
  for (auto& [lock, holds] : holds_) {
    holds.by_session = 0;
    locks.push_back(lock);
  }
  release_unheld(locks);
}

size_t AdvisoryLocks::mark() const {
  const std::lock_guard guard(mutex_);
  return taken_.size();
}

void AdvisoryLocks::release_since(size_t mark, bool is_undone) {
  const std::lock_guard guard(mutex_);
  if (taken_.size() <= mark) return;
  std::vector<AdvisoryLock> locks;
  for (; taken_.size() > mark; taken_.pop_back()) {
    const auto& [lock, span] = taken_.back();
    const auto found = holds_.find(lock);
    if (found == holds_.end()) continue;
    if (span == LockSpan::Transaction) {
      found->second.by_transaction = false;
    } else if (is_undone && found->second.by_session > 0) {
      --found->second.by_session;
    }
    locks.push_back(lock);
  }
  if (taken_.empty()) taken_.shrink_to_fit();
  release_unheld(locks);
}

}  // namespace asofdb
