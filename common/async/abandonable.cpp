#include "common/async/abandonable.h"

#include <atomic>
#include <memory>

#include "common/async/wait_list.h"

namespace asofdb {
namespace {

struct CallEnding {
  explicit CallEnding(Scheduler& scheduler) : waiter(scheduler) {}

  WaitList waiter;
  std::exception_ptr failure;
  std::atomic<bool> has_come = false;
};

Task<void> call_on_worker(Scheduler& scheduler, std::function<void()> call) {
  co_await Reschedule{scheduler};
  call();
}

}  // namespace

Task<void> run_abandonable(Scheduler& scheduler, std::function<void()> call,
                           Cancellation& cancellation) {
  cancellation.check();
  const auto ending = std::make_shared<CallEnding>(scheduler);
  start_detached(call_on_worker(scheduler, std::move(call)), [ending](std::exception_ptr failure) {
    ending->failure = std::move(failure);
    ending->has_come = true;
    ending->waiter.notify_all();
  });
  co_await ending->waiter.wait_until([&] { return ending->has_come.load(); }, &cancellation);
  if (ending->failure) std::rethrow_exception(std::exchange(ending->failure, nullptr));
}

}  // namespace asofdb
