#pragma once

#include <coroutine>
#include <functional>
#include <mutex>
#include <vector>

#include "common/async/cancellation.h"
#include "common/async/scheduler.h"

namespace asofdb {

// A condition variable for coroutines. Thread-safe.
class WaitList {
 public:
  explicit WaitList(Scheduler& scheduler) : scheduler_(scheduler) {}

  // Suspends until `ready` returns true. It is asked at once and by each notify_all, under this
  // list's lock: it may take the caller's own lock and claim what it waited for.
  // Throws the cancellation's reason if that comes first.
  Task<void> wait_until(std::function<bool()> ready, Cancellation* cancellation = nullptr);

  // Call after changing what `ready` reads, holding no lock that it takes. It wakes only the
  // waiters that are ready, so a crowd of them costs no more than their tests.
  void notify_all();

 private:
  struct Awaiter;

  Scheduler& scheduler_;
  std::mutex mutex_;
  std::vector<Awaiter*> waiting_;
};

}  // namespace asofdb
