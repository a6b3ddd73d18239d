#pragma once

#include <atomic>

#include "common/async/scheduler.h"
#include "functions/function_context.h"

namespace asofdb {

// The sleep that a query still owes. An expression cannot suspend, so pg_sleep returns at once, and
// the pipeline sleeps before it passes the rows on. Until then, the rest of the expression sees the
// clock as it will be afterwards. Thread-safe.
class PendingSleep {
 public:
  bool is_pending() const { return end_.load(std::memory_order_relaxed) != none; }
  // In the past if nothing is owed.
  Instant end() const { return end_; }
  void add(Instant now, Duration time);
  // Throws the cancellation's reason.
  Task<void> serve(Scheduler& scheduler, Cancellation& cancellation);

 private:
  static constexpr Instant none{};

  std::atomic<Instant> end_ = none;
};

// pg_sleep. Where no query will serve the sleep, it blocks.
void sleep_for_seconds(const FunctionContext& context, double seconds);
// Blocks for what is owed. It is for a side effect that follows pg_sleep within one expression.
void block_for_pending_sleep(const FunctionContext& context);
// clock_timestamp.
int64_t time_of_day_after_sleep(const FunctionContext& context);

}  // namespace asofdb
