#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "common/async/wait_list.h"
#include "transaction/transaction.h"

namespace asofdb {

using TransactionId = uint64_t;
// An oid, or one of the tags below.
using LockTag = uint64_t;

// Two names may share a tag, which only makes one creator wait for the other.
LockTag name_lock_tag(Oid parent, std::string_view name);
// Held by a transaction for each of its key owners, for those who need the outcome of their claims.
constexpr LockTag key_owner_lock_tag(uint64_t owner) {
  return LockTag{1} << 63 | owner;
}

// A bit for each LockMode.
using LockModes = uint8_t;
constexpr LockModes mode_bit(LockMode mode) {
  return 1 << static_cast<int>(mode);
}
// Whether holding these modes excludes all that `mode` does.
bool covers(LockModes held, LockMode mode);

// Grants locks in the order asked for, and refuses the request that would close a cycle of waits.
// Thread-safe. A transaction waits for one lock at a time.
class LockManager {
 public:
  explicit LockManager(Scheduler& scheduler) : clock_(scheduler.clock()), changed_(scheduler) {}
  LockManager(const LockManager&) = delete;
  LockManager& operator=(const LockManager&) = delete;

  // Throws 40P01, 55P03 or the cancellation's reason.
  Task<void> acquire(TransactionId transaction, LockTag tag, LockMode mode, LockWait wait);
  // An exclusive lock on an object that nobody else can know of yet.
  void claim_new(TransactionId transaction, LockTag tag);
  // Of each tag, only the modes given.
  void release(TransactionId transaction, const std::map<LockTag, LockModes>& held);

 private:
  struct Request {
    TransactionId transaction;
    LockTag tag;
    LockMode mode;
    bool jumps_queue = false;
    bool is_granted = false;
    bool has_timed_out = false;
  };
  using Holders = std::vector<std::pair<TransactionId, LockModes>>;

  // These need the mutex.
  std::vector<TransactionId> blockers_of(const Request& request, bool counts_queue) const;
  bool try_grant(Request& request);
  bool closes_cycle(const Request& request, bool counts_queue) const;

  // Returns whether the request has to wait.
  bool grant_or_enqueue(Request& request, const LockWait& wait);
  void dequeue(Request& request);
  void time_out(Request& request);

  Clock& clock_;
  std::mutex mutex_;
  std::unordered_map<LockTag, Holders> holders_;
  std::list<Request*> queue_;
  WaitList changed_;
};

}  // namespace asofdb
