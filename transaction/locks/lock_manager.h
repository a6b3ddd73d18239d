#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "common/async/wait_list.h"
#include "transaction/locks/row_holders.h"

namespace asofdb {

// A lock that is held or awaited, for the system views.
struct LockStatus {
  LockOwner owner;
  LockTag tag;
  LockMode mode;
  int64_t wait_start = 0;  // a timestamptz, or zero once it is granted
};

// Grants locks in the order asked for, and refuses the request that would close a cycle of waits.
// Whoever frees a lock hands it on, so only those who get it are woken. Thread-safe.
class LockManager {
 public:
  // Row locks are charged to `memory`.
  LockManager(Scheduler& scheduler, MemoryPool& memory) : scheduler_(scheduler), rows_(memory) {}
  LockManager(const LockManager&) = delete;
  LockManager& operator=(const LockManager&) = delete;

  LockOwner new_owner() { return next_owner_++; }

  // Throws 40P01, 55P03 or the cancellation's reason. A row is added to `grants`, if given.
  Task<void> acquire(LockOwner owner, LockTag tag, LockMode mode, LockWait wait,
                     RowGrants* grants = nullptr);
  // False if it would have to wait.
  bool try_acquire(LockOwner owner, LockTag tag, LockMode mode);
  // An exclusive lock on an object that nobody else can know of yet.
  void claim_new(LockOwner owner, LockTag tag);
  // Of each tag, only the modes given. Not for rows.
  void release(LockOwner owner, const std::map<LockTag, LockModes>& held);

  // Locks the rows in order, up to the first that it would have to wait for, and returns how many
  // that were. Throws 53200.
  size_t try_acquire_rows(LockOwner owner, Oid table, std::span<const uint64_t> ids, LockMode mode,
                          RowGrants* grants);
  void release_rows(LockOwner owner, const RowGrants& grants);
  void release_all_rows(LockOwner owner);

  // Every request that waits, and every lock that is held on anything but a row.
  std::vector<LockStatus> statuses() const;
  // Those whom the owner is waiting for, as holders or as earlier in the queue.
  std::vector<LockOwner> blockers_of(LockOwner owner) const;

 private:
  struct Request {
    LockOwner owner;
    LockTag tag;
    LockMode mode;
    RowGrants* grants = nullptr;
    bool jumps_queue = false;
  };
  struct Waiter : Request {
    Waiter(const Request& request, Scheduler& scheduler)
        : Request(request), start(scheduler.clock().time_of_day()), woken(scheduler) {}

    const int64_t start;
    std::atomic<bool> is_granted = false;
    std::atomic<bool> has_timed_out = false;
    WaitList woken;
  };
  using Holders = std::vector<std::pair<LockOwner, LockMode>>;

  // These need the mutex.
  std::vector<LockOwner> blockers_of(const Request& request, bool counts_queue) const;
  bool try_grant(const Request& request);
  void grant_to_waiters();
  bool closes_cycle(const Request& request, bool counts_queue) const;

  // Returns whether it has to wait.
  bool grant_or_enqueue(Waiter& waiter, const LockWait& wait);
  void dequeue(Waiter& waiter);

  Scheduler& scheduler_;
  std::atomic<LockOwner> next_owner_ = 1;
  mutable std::mutex mutex_;
  std::map<LockTag, Holders> holders_;
  RowHolders rows_;
  std::list<Waiter*> queue_;
};

}  // namespace asofdb
