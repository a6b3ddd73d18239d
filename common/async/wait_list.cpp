#include "common/async/wait_list.h"

#include <optional>

namespace asofdb {

struct WaitList::Awaiter {
  WaitList& list;
  const std::function<bool()>& ready;
  Cancellation* cancellation;
  bool is_ready = false;
  std::coroutine_handle<> coroutine;

  bool await_ready() const noexcept { return false; }
  bool await_suspend(std::coroutine_handle<> suspended) {
    const std::lock_guard lock(list.mutex_);
    if (has_waited_enough()) return false;
    coroutine = suspended;
    list.waiting_.push_back(this);
    return true;
  }
  bool await_resume() const noexcept { return is_ready; }

  // Needs the list's lock.
  bool has_waited_enough() {
    is_ready = ready();
    return is_ready || (cancellation != nullptr && cancellation->is_cancelled());
  }
  // For the notifier's thread. If `ready` throws, the waiter is woken to ask it again.
  bool should_wake() noexcept {
    try {
      return has_waited_enough();
    } catch (...) {
      return true;
    }
  }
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
    woken.reserve(waiting_.size());
    std::erase_if(waiting_, [&](Awaiter* waiter) {
      if (!waiter->should_wake()) return false;
      woken.push_back(waiter->coroutine);
      return true;
    });
  }
  for (const auto coroutine : woken) scheduler.post(coroutine);
}

}  // namespace asofdb
