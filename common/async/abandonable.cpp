#include "common/async/abandonable.h"

#include <atomic>

#include "common/async/wait_list.h"

namespace asofdb {
namespace {

// The call goes with this frame, and so before its ending is announced.
Task<void> call_on_worker(Scheduler& scheduler, std::function<void()> call) {
  co_await Reschedule{scheduler};
  call();
}

}  // namespace

struct AbandonableCalls::Ending {
  explicit Ending(Scheduler& scheduler) : waiter(scheduler) {}

  WaitList waiter;
  std::exception_ptr failure;
  std::atomic<bool> has_come = false;
};

Task<void> AbandonableCalls::wait_until_idle(Cancellation& cancellation) {
  if (!last_) co_return;
  co_await last_->waiter.wait_until([&] { return last_->has_come.load(); }, &cancellation);
}

Task<void> AbandonableCalls::run(std::function<void()> call, Cancellation& cancellation) {
  co_await wait_until_idle(cancellation);
  cancellation.check();
  const auto ending = std::make_shared<Ending>(scheduler_);
  start_detached(call_on_worker(scheduler_, std::move(call)), [ending](std::exception_ptr failure) {
    ending->failure = std::move(failure);
    ending->has_come = true;
    ending->waiter.notify_all();
  });
  last_ = ending;
  co_await wait_until_idle(cancellation);
  if (ending->failure) std::rethrow_exception(std::exchange(ending->failure, nullptr));
}

}  // namespace asofdb
