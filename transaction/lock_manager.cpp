#include "transaction/lock_manager.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "common/hash.h"

namespace asofdb {
namespace {

constexpr LockModes conflicts_of(LockMode mode) {
  constexpr LockModes exclusive = mode_bit(LockMode::Exclusive);
  constexpr LockModes share = mode_bit(LockMode::Share);
  constexpr LockModes update = mode_bit(LockMode::Update);
  switch (mode) {
    case LockMode::Reference: return exclusive;
    case LockMode::Insert: return share | exclusive;
    case LockMode::Update: return update | share | exclusive;
    case LockMode::Share: return mode_bit(LockMode::Insert) | update | exclusive;
    case LockMode::Exclusive: break;
  }
  return exclusive | (exclusive - 1);
}

}  // namespace

LockTag name_lock_tag(Oid parent, std::string_view name) {
  return LockTag{1} << 62 | hash_combine(parent, hash_bytes(name)) >> 2;
}

bool covers(LockModes held, LockMode mode) {
  LockModes excluded = 0;
  for (const LockMode other : {LockMode::Reference, LockMode::Insert, LockMode::Update,
                               LockMode::Share, LockMode::Exclusive}) {
    if (held & mode_bit(other)) excluded |= conflicts_of(other);
  }
  return (conflicts_of(mode) & ~excluded) == 0;
}

std::vector<TransactionId> LockManager::blockers_of(const Request& request,
                                                    bool counts_queue) const {
  std::vector<TransactionId> blockers;
  const LockModes conflicts = conflicts_of(request.mode);
  if (const auto found = holders_.find(request.tag); found != holders_.end()) {
    for (const auto& [holder, modes] : found->second) {
      // Those in the queue may be waiting for what the transaction holds already.
      if (holder == request.transaction) counts_queue = false;
      if (holder != request.transaction && (modes & conflicts)) blockers.push_back(holder);
    }
  }
  if (!counts_queue || request.jumps_queue) return blockers;
  for (const Request* earlier : queue_) {
    if (earlier == &request) break;
    if (earlier->tag == request.tag && (mode_bit(earlier->mode) & conflicts)) {
      blockers.push_back(earlier->transaction);
    }
  }
  return blockers;
}

bool LockManager::try_grant(Request& request) {
  if (!blockers_of(request, true).empty()) return false;
  holders_[request.tag].emplace_back(request.transaction, mode_bit(request.mode));
  request.is_granted = true;
  return true;
}

bool LockManager::closes_cycle(const Request& request, bool counts_queue) const {
  std::set<TransactionId> seen;
  std::vector<TransactionId> pending = blockers_of(request, counts_queue);
  while (!pending.empty()) {
    const TransactionId blocker = pending.back();
    pending.pop_back();
    if (blocker == request.transaction) return true;
    if (!seen.insert(blocker).second) continue;
    for (const Request* waiting : queue_) {
      if (waiting->transaction != blocker || waiting->is_granted) continue;
      std::ranges::copy(blockers_of(*waiting, counts_queue), std::back_inserter(pending));
    }
  }
  return false;
}

bool LockManager::grant_or_enqueue(Request& request, const LockWait& wait) {
  std::unique_lock lock(mutex_);
  if (try_grant(request)) return false;
  if (wait.no_wait) throw SqlError(SqlState::LockNotAvailable, "could not obtain lock");
  if (closes_cycle(request, false)) {
    throw SqlError(SqlState::DeadlockDetected, "deadlock detected")
        .with_detail("This transaction would wait for one that is waiting for it.")
        .with_hint("Retry the transaction. Writing tables in a fixed order avoids this.");
  }
  queue_.push_back(&request);
  // A cycle that exists only because of the order of the queue is ended by giving that up.
  if (closes_cycle(request, true)) {
    for (Request* waiting : queue_) waiting->jumps_queue = true;
    lock.unlock();
    changed_.notify_all();
  }
  return true;
}

void LockManager::dequeue(Request& request) {
  {
    const std::lock_guard lock(mutex_);
    queue_.remove(&request);
    if (request.is_granted) return;
  }
  changed_.notify_all();
}

Task<void> LockManager::acquire(TransactionId transaction, LockTag tag, LockMode mode,
                                LockWait wait) {
  Request request{transaction, tag, mode};
  if (!grant_or_enqueue(request, wait)) co_return;
  std::exception_ptr cancelled;
  try {
    Timer timeout(clock_, [this, &request] { time_out(request); });
    if (wait.timeout_ms > 0) timeout.start(std::chrono::milliseconds(wait.timeout_ms));
    co_await changed_.wait_until(
        [&] {
          const std::lock_guard lock(mutex_);
          return request.is_granted || try_grant(request) || request.has_timed_out;
        },
        wait.cancellation);
  } catch (...) {
    cancelled = std::current_exception();
  }
  dequeue(request);
  if (request.is_granted) co_return;
  if (cancelled) std::rethrow_exception(cancelled);
  throw SqlError(SqlState::LockNotAvailable, "canceling statement due to lock timeout");
}

void LockManager::claim_new(TransactionId transaction, LockTag tag) {
  const std::lock_guard lock(mutex_);
  holders_[tag].emplace_back(transaction, mode_bit(LockMode::Exclusive));
}

void LockManager::release(TransactionId transaction, const std::map<LockTag, LockModes>& held) {
  if (held.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [tag, modes] : held) {
      Holders& holders = holders_[tag];
      std::erase_if(holders, [&](const auto& holder) {
        return holder.first == transaction && (holder.second & modes) != 0;
      });
      if (holders.empty()) holders_.erase(tag);
    }
    if (queue_.empty()) return;
  }
  changed_.notify_all();
}

void LockManager::time_out(Request& request) {
  {
    const std::lock_guard lock(mutex_);
    request.has_timed_out = true;
  }
  changed_.notify_all();
}

}  // namespace asofdb
