#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>

#include "common/async/wait_list.h"
#include "functions/function_context.h"

namespace asofdb {

// The sleep that a query still owes, and its waits for advisory locks. An expression cannot
// suspend, so such a function returns at once, and the pipeline waits before it passes the rows on.
// Until then, the rest of the expression sees the clock as it will be after the sleep. Thread-safe.
class PendingSleep {
 public:
  using Wait = std::function<Task<void>(Cancellation*)>;

  explicit PendingSleep(Scheduler& scheduler) : scheduler_(scheduler), served_(scheduler) {}

  bool is_pending() const { return end_.load(std::memory_order_relaxed) != none || has_waits(); }
  bool has_waits() const { return unfinished_waits_ > 0; }
  // In the past if nothing is owed.
  Instant end() const { return end_; }
  void add(Instant now, Duration time);
  void add(Wait wait);
  // Throws the cancellation's reason, or what a wait does.
  Task<void> serve(Cancellation& cancellation);

 private:
  static constexpr Instant none{};

  Task<void> serve_waits(Cancellation& cancellation);

  Scheduler& scheduler_;
  std::atomic<Instant> end_ = none;
  std::mutex mutex_;
  std::list<Wait> waits_;
  std::atomic<size_t> unfinished_waits_ = 0;
  std::atomic<bool> is_serving_ = false;
  WaitList served_;
};

// pg_sleep. Where no query will serve the sleep, it blocks.
void sleep_for_seconds(const FunctionContext& context, double seconds);
// Likewise for any other wait.
void wait_before_going_on(const FunctionContext& context, PendingSleep::Wait wait);
// Blocks for what is owed. It is for a side effect that follows a wait within one expression.
void block_for_pending_sleep(const FunctionContext& context);
// clock_timestamp.
int64_t time_of_day_after_sleep(const FunctionContext& context);

}  // namespace asofdb
