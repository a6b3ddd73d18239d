#include "common/async/wait_list.h"

#include <optional>

namespace asofdb {

struct WaitList::Awaiter {
  WaitList& list;
  const std::function<bool()>& ready;
  Cancellation* cancellation;
  bool is_ready = false;

  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> coroutine) {
    const std::lock_guard lock(list.mutex_);
    is_ready = ready();
    if (is_ready || (cancellation != nullptr && cancellation->is_cancelled())) return false;
    list.waiting_.push_back(coroutine);
    return true;
  }
  bool await_resume() const noexcept { return is_ready; }
};

Task<void> WaitList::wait_until(std::function<bool()> ready, Cancellation* cancellation) {
  {
    const std::lock_guard lock(mutex_);
    if (ready()) co_return;
  }
  std::optional<Cancellation::Listener> listener;
  if (cancellation != nullptr) listener.emplace(*cancellation, [this] { notify_all(); });
  while (!co_await Awaiter{*this, ready, cancellation}) {
    if (cancellation != nullptr) cancellation->check();
  }
}

void WaitList::notify_all() {
  // A waiter may destroy this list as soon as it runs, so nothing of it is used after the lock.
  Scheduler& scheduler = scheduler_;
  std::vector<std::coroutine_handle<>> woken;
  {
    const std::lock_guard lock(mutex_);
    woken.swap(waiting_);
  }
  for (const auto coroutine : woken) scheduler.post(coroutine);
}

}  // namespace asofdb
