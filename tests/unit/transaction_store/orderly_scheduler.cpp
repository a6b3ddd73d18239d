#include "tests/unit/transaction_store/orderly_scheduler.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "common/async/thread_pool.h"

namespace asofdb {
namespace {

class OrderlyScheduler final : public Scheduler {
 public:
  void post(std::coroutine_handle<> coroutine) override { pool_.post(coroutine); }
  void post_blocking(std::function<void()> call) override {
    std::unique_lock lock(mutex_);
    if (calls_to_pass_ && (*calls_to_pass_)-- == 0) {
      calls_to_pass_.reset();
      held_call_ = std::move(call);
      return changed_.notify_all();
    }
    lock.unlock();
    call();
  }
  size_t worker_count() const override { return 1; }
  bool should_yield() const override { return false; }

  bool interleave(Task<void> job, size_t call, const std::function<void()>& meanwhile) {
    std::unique_lock lock(mutex_);
    calls_to_pass_ = call;
    lock.unlock();
    std::optional<std::exception_ptr> outcome;
    start_detached(std::move(job), [&](const std::exception_ptr& failure) {
      const std::lock_guard inner(mutex_);
      outcome = failure;
      changed_.notify_all();
    });
    lock.lock();
    changed_.wait(lock, [&] { return outcome || held_call_; });
    calls_to_pass_.reset();
    const std::function<void()> held = std::exchange(held_call_, nullptr);
    lock.unlock();

    std::exception_ptr failure;
    try {
      if (held) meanwhile();
    } catch (...) {
      failure = std::current_exception();
    }
    if (held) held();
    lock.lock();
    changed_.wait(lock, [&] { return outcome.has_value(); });
    if (failure || *outcome) std::rethrow_exception(failure ? failure : *outcome);
    return held != nullptr;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<size_t> calls_to_pass_;
  std::function<void()> held_call_;
  ThreadPool pool_{1};
};

OrderlyScheduler& orderly_scheduler() {
  static OrderlyScheduler scheduler;
  return scheduler;
}

}  // namespace

Scheduler& test_scheduler() {
  return orderly_scheduler();
}

bool interleave(Task<void> job, size_t call, const std::function<void()>& meanwhile) {
  return orderly_scheduler().interleave(std::move(job), call, meanwhile);
}

}  // namespace asofdb
