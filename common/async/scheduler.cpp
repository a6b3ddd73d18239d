#include "common/async/scheduler.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "common/async/job.h"
#include "common/async/scheduling_policy.h"

namespace asofdb {
namespace {

constinit thread_local std::optional<Instant> starter_waits_since;

struct Detached {
  struct promise_type {
    Detached get_return_object() const { return {}; }
    std::suspend_never initial_suspend() const noexcept { return {}; }
    std::suspend_never final_suspend() const noexcept { return {}; }
    void return_void() const {}
    void unhandled_exception() const { std::terminate(); }
  };
};

Detached run_detached(Task<void> task, std::function<void(std::exception_ptr)> done) {
  std::exception_ptr error;
  try {
    Task<void> owned = std::move(task);
    co_await owned;
  } catch (...) {
    error = std::current_exception();
  }
  done(std::move(error));
}

Task<void> on_worker(Scheduler& scheduler, Task<void> task) {
  co_await Reschedule{scheduler};
  Task<void> owned = std::move(task);
  co_await owned;
}

struct BlockingCall {
  Scheduler& scheduler;
  const std::function<void()>& call;
  std::exception_ptr error;

  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) {
    scheduler.post_blocking([this, coroutine] {
      try {
        call();
      } catch (...) {
        error = std::current_exception();
      }
      scheduler.post(coroutine);
    });
  }
  void await_resume() const {
    if (error) std::rethrow_exception(error);
  }
};

class AllTasks {
 public:
  AllTasks(Scheduler& scheduler, std::vector<Task<void>>& tasks)
      : scheduler_(scheduler), tasks_(tasks), running_(tasks.size() + 1) {}

  bool await_ready() const noexcept { return false; }
  // Counts as a task itself, so that the awaiter is not resumed while tasks are being started.
  bool await_suspend(std::coroutine_handle<> awaiting) {
    const auto done = [this, awaiting](std::exception_ptr error) {
      if (error && !failed_.exchange(true)) error_ = std::move(error);
      if (running_.fetch_sub(1) == 1) awaiting.resume();
    };
    for (size_t i = 1; i < tasks_.size(); ++i) {
      run_detached(on_worker(scheduler_, std::move(tasks_[i])), done);
    }
    run_detached(std::move(tasks_[0]), done);
    return running_.fetch_sub(1) != 1;
  }
  void await_resume() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  Scheduler& scheduler_;
  std::vector<Task<void>>& tasks_;
  std::atomic<size_t> running_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
};

Task<void> claim_indexes(Scheduler& scheduler, std::atomic<size_t>& next, size_t count,
                         const std::function<void(size_t)>& body) {
  for (size_t index = next++; index < count; index = next++) {
    try {
      body(index);
    } catch (...) {
      next = count;
      throw;
    }
    if (next < count) co_await YieldPoint{scheduler};
  }
}

}  // namespace

Task<void> run_blocking(Scheduler& scheduler, std::function<void()> call) {
  co_await BlockingCall{scheduler, call, nullptr};
}

Task<void> when_all(Scheduler& scheduler, std::vector<Task<void>> tasks) {
  if (tasks.size() == 1) co_await tasks[0];
  if (tasks.size() > 1) co_await AllTasks(scheduler, tasks);
}

Task<void> parallel_for(Scheduler& scheduler, size_t count, std::function<void(size_t)> body) {
  std::atomic<size_t> next = 0;
  std::vector<Task<void>> tasks;
  for (size_t i = 0; i < std::min(count, scheduler.worker_count()); ++i) {
    tasks.push_back(claim_indexes(scheduler, next, count, body));
  }
  co_await when_all(scheduler, std::move(tasks));
}

void start_detached(Task<void> task, std::function<void(std::exception_ptr)> done) {
  const ThreadBound::Exemption exemption;
  const std::optional<Instant> outer = starter_waits_since;
  if (!outer) starter_waits_since = system_clock().now();
  run_detached(std::move(task), std::move(done));
  starter_waits_since = outer;
}

// Never inlined: a coroutine must not keep one thread's answer after moving to another.
[[gnu::noinline]] bool is_starter_overdue() {
  return starter_waits_since &&
         system_clock().now() - *starter_waits_since >= scheduling::time_slice;
}

void sync_wait(Task<void> task) {
  std::mutex mutex;
  std::condition_variable changed;
  bool ended = false;
  std::exception_ptr failure;
  begin_job({});
  start_detached(std::move(task), [&](std::exception_ptr error) {
    const std::lock_guard lock(mutex);
    failure = std::move(error);
    ended = true;
    changed.notify_one();
  });
  std::unique_lock lock(mutex);
  changed.wait(lock, [&] { return ended; });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace asofdb
