#pragma once

#include <coroutine>
#include <cstddef>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include "common/async/clock.h"
#include "common/async/task.h"

namespace asofdb {

// Where coroutines run: see scheduling_policy.h. Thread-safe.
class Scheduler {
 public:
  virtual ~Scheduler() = default;
  // Resumes the coroutine on a worker, when its turn comes.
  virtual void post(std::coroutine_handle<> coroutine) = 0;
  // Runs `call`, which must not throw, on a thread that may block.
  virtual void post_blocking(std::function<void()> call) = 0;
  virtual size_t worker_count() const = 0;
  // Whether the calling coroutine has had its time slice, and something else wants its thread.
  virtual bool should_yield() const = 0;
  virtual Clock& clock() const { return system_clock(); }
};

// `co_await Reschedule{scheduler}` continues on a worker, giving waiting work its turn.
struct Reschedule {
  Scheduler& scheduler;
  bool await_ready() const noexcept { return false; }
  void await_suspend(std::coroutine_handle<> coroutine) const { scheduler.post(coroutine); }
  void await_resume() const noexcept {}
};

// `co_await YieldPoint{scheduler}` belongs between the steps of any work that may take long.
struct YieldPoint : Reschedule {
  bool await_ready() const { return !scheduler.should_yield(); }
};

// Makes a blocking call off the workers and continues on one. Passes on what the call throws.
Task<void> run_blocking(Scheduler& scheduler, std::function<void()> call);

// Runs the tasks side by side, the first on this thread. Waits for all of them, even after one
// fails, and then throws the first failure.
Task<void> when_all(Scheduler& scheduler, std::vector<Task<void>> tasks);

// Calls `body` for each index below `count`, in parallel, yielding between calls. A failure stops
// further calls.
Task<void> parallel_for(Scheduler& scheduler, size_t count, std::function<void(size_t)> body);

// Starts the task on this thread. `done` gets its failure, if any, after the task is destroyed.
void start_detached(Task<void> task, std::function<void(std::exception_ptr)> done);

// Whether a caller of `start_detached` has waited a time slice for this thread to return to it.
bool is_starter_overdue();

// Blocks this thread, which must not be a worker, until the task ends.
void sync_wait(Task<void> task);

template <typename T>
T sync_wait(Task<T> task) {
  std::optional<T> result;
  sync_wait([](Task<T> inner, std::optional<T>& out) -> Task<void> { out.emplace(co_await inner); }(
                                                         std::move(task), result));
  return std::move(*result);
}

}  // namespace asofdb
