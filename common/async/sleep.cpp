#include "common/async/sleep.h"

#include <condition_variable>
#include <mutex>
#include <optional>

#include "common/async/lane.h"
#include "common/async/wait_list.h"

namespace asofdb {

Task<void> sleep_until(Scheduler& scheduler, Instant deadline, Cancellation* cancellation) {
  Clock& clock = scheduler.clock();
  WaitList sleeper(scheduler);
  Timer timer(clock, [&sleeper] { sleeper.notify_all(); });
  timer.start_at(deadline);
  co_await sleeper.wait_until([&] { return clock.now() >= deadline; }, cancellation);
}

void block_until(Clock& clock, Instant deadline, Cancellation* cancellation) {
  if (clock.now() >= deadline) return;
  Lane::replace_this_thread();
  std::mutex mutex;
  std::condition_variable changed;
  bool is_woken = false;
  const auto wake = [&] {
    const std::lock_guard lock(mutex);
    is_woken = true;
    changed.notify_one();
  };
  Timer timer(clock, wake);
  timer.start_at(deadline);
  std::optional<Cancellation::Listener> listener;
  if (cancellation != nullptr) listener.emplace(*cancellation, wake);
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return is_woken; });
  if (cancellation != nullptr) cancellation->check();
}

}  // namespace asofdb
