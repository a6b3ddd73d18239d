#pragma once

#include <functional>
#include <memory>

#include "common/async/cancellation.h"
#include "common/async/scheduler.h"

namespace asofdb {

// Runs one caller's long calls that cannot check for cancellation. Not thread-safe.
class AbandonableCalls {
 public:
  explicit AbandonableCalls(Scheduler& scheduler) : scheduler_(scheduler) {}

  // Waits for a call that was abandoned, so that a caller who keeps trying does not pile them up.
  Task<void> wait_until_idle(Cancellation& cancellation);

  // Once idle, runs the call on a worker and passes on what it throws. A cancellation ends the wait
  // at once and leaves the call to finish unheeded, so it must own all that it uses.
  Task<void> run(std::function<void()> call, Cancellation& cancellation);

 private:
  struct Ending;

  Scheduler& scheduler_;
  std::shared_ptr<Ending> last_;
};

}  // namespace asofdb
