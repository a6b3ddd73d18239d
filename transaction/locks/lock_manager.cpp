#include "transaction/locks/lock_manager.h"

#include <algorithm>
#include <chrono>
#include <set>

namespace asofdb {

// A row has no queue of its own: when it is freed, the first who waits for it gets it.
std::vector<LockOwner> LockManager::blockers_of(const Request& request, bool counts_queue) const {
  if (request.tag.kind == LockTag::Kind::Row) {
    return rows_.blockers(request.owner, request.tag.scope, request.tag.key, request.mode);
  }
  std::vector<LockOwner> blockers;
  const LockModes conflicts = conflicts_of(request.mode);
  if (const auto found = holders_.find(request.tag); found != holders_.end()) {
    for (const auto& [holder, mode] : found->second) {
      // An owner that already holds this lock skips the queue, whose members may be waiting for it.
      if (holder == request.owner) counts_queue = false;
      if (holder != request.owner && (mode_bit(mode) & conflicts)) blockers.push_back(holder);
    }
  }
  if (!counts_queue || request.jumps_queue) return blockers;
  for (const Waiter* earlier : queue_) {
    if (earlier == &request) break;
    if (earlier->tag == request.tag && earlier->owner != request.owner &&
        (mode_bit(earlier->mode) & conflicts)) {
      blockers.push_back(earlier->owner);
    }
  }
  return blockers;
}

bool LockManager::try_grant(const Request& request) {
  const LockTag& tag = request.tag;
  if (tag.kind == LockTag::Kind::Row) {
    return rows_.grant(request.owner, tag.scope, {&tag.key, 1}, request.mode, request.grants) == 1;
  }
  if (!blockers_of(request, true).empty()) return false;
  holders_[tag].emplace_back(request.owner, request.mode);
  return true;
}

void LockManager::grant_to_waiters() {
  for (auto next = queue_.begin(); next != queue_.end();) {
    Waiter& waiter = **next;
    if (!try_grant(waiter)) {
      ++next;
      continue;
    }
    next = queue_.erase(next);
    waiter.is_granted = true;
    waiter.woken.notify_all();
  }
}

bool LockManager::closes_cycle(const Request& request, bool counts_queue) const {
  std::set<LockOwner> seen;
  std::vector<LockOwner> pending = blockers_of(request, counts_queue);
  while (!pending.empty()) {
    const LockOwner blocker = pending.back();
    pending.pop_back();
    if (blocker == request.owner) return true;
    if (!seen.insert(blocker).second) continue;
    for (const Waiter* waiter : queue_) {
      if (waiter->owner != blocker) continue;
      std::ranges::copy(blockers_of(*waiter, counts_queue), std::back_inserter(pending));
    }
  }
  return false;
}

bool LockManager::grant_or_enqueue(Waiter& waiter, const LockWait& wait) {
  const std::lock_guard lock(mutex_);
  if (try_grant(waiter)) return false;
  if (wait.no_wait) throw SqlError(SqlState::LockNotAvailable, "could not obtain lock");
  if (closes_cycle(waiter, false)) {
    throw SqlError(SqlState::DeadlockDetected, "deadlock detected")
        .with_detail("This transaction would wait for one that is waiting for it.")
        .with_hint("Retry the transaction. Taking locks in a fixed order avoids this.");
  }
  queue_.push_back(&waiter);
  // A cycle that is due only to the queue's order is no deadlock: let the waiters jump the queue.
  if (closes_cycle(waiter, true)) {
    for (Waiter* waiting : queue_) waiting->jumps_queue = true;
    grant_to_waiters();
  }
  return true;
}

// Taking the mutex also waits for whoever is still waking the waiter.
void LockManager::dequeue(Waiter& waiter) {
  const std::lock_guard lock(mutex_);
  if (waiter.is_granted) return;
  queue_.remove(&waiter);
  grant_to_waiters();
}

Task<void> LockManager::acquire(LockOwner owner, LockTag tag, LockMode mode, LockWait wait,
                                RowGrants* grants) {
  Waiter waiter({owner, tag, mode, grants}, scheduler_);
  if (!grant_or_enqueue(waiter, wait)) co_return;
  std::exception_ptr cancelled;
  try {
    Timer timeout(scheduler_.clock(), [&waiter] {
      waiter.has_timed_out = true;
      waiter.woken.notify_all();
    });
    if (wait.timeout_ms > 0) timeout.start(std::chrono::milliseconds(wait.timeout_ms));
    co_await waiter.woken.wait_until([&] { return waiter.is_granted || waiter.has_timed_out; },
                                     wait.cancellation);
  } catch (...) {
    cancelled = std::current_exception();
  }
  dequeue(waiter);
  if (waiter.is_granted) co_return;
  if (cancelled) std::rethrow_exception(cancelled);
  throw SqlError(SqlState::LockNotAvailable, "canceling statement due to lock timeout");
}

bool LockManager::try_acquire(LockOwner owner, LockTag tag, LockMode mode) {
  const std::lock_guard lock(mutex_);
  return try_grant({owner, tag, mode});
}

void LockManager::claim_new(LockOwner owner, LockTag tag) {
  const std::lock_guard lock(mutex_);
  holders_[tag].emplace_back(owner, LockMode::Exclusive);
}

void LockManager::release(LockOwner owner, const std::map<LockTag, LockModes>& held) {
  if (held.empty()) return;
  const std::lock_guard lock(mutex_);
  for (const auto& [tag, modes] : held) {
    Holders& holders = holders_[tag];
    std::erase_if(holders, [&](const auto& holder) {
      return holder.first == owner && (mode_bit(holder.second) & modes) != 0;
    });
    if (holders.empty()) holders_.erase(tag);
  }
  grant_to_waiters();
}

size_t LockManager::try_acquire_rows(LockOwner owner, Oid table, std::span<const uint64_t> ids,
                                     LockMode mode, RowGrants* grants) {
  const std::lock_guard lock(mutex_);
  const size_t count = rows_.grant(owner, table, ids, mode, grants);
  rows_.charge(owner);
  return count;
}

void LockManager::release_rows(LockOwner owner, const RowGrants& grants) {
  const std::lock_guard lock(mutex_);
  rows_.release(owner, grants);
  grant_to_waiters();
}

void LockManager::release_all_rows(LockOwner owner) {
  const std::lock_guard lock(mutex_);
  if (rows_.release_all(owner)) grant_to_waiters();
}

std::vector<LockStatus> LockManager::statuses() const {
  const std::lock_guard lock(mutex_);
  std::vector<LockStatus> all;
  for (const auto& [tag, holders] : holders_) {
    for (const auto& [owner, mode] : holders) all.push_back({owner, tag, mode});
  }
  for (const Waiter* waiter : queue_) {
    all.push_back({waiter->owner, waiter->tag, waiter->mode, waiter->start});
  }
  return all;
}

std::vector<LockOwner> LockManager::blockers_of(LockOwner owner) const {
  const std::lock_guard lock(mutex_);
  std::set<LockOwner> blockers;
  for (const Waiter* waiter : queue_) {
    if (waiter->owner != owner) continue;
    for (const LockOwner blocker : blockers_of(*waiter, true)) blockers.insert(blocker);
  }
  return {blockers.begin(), blockers.end()};
}

}  // namespace asofdb
