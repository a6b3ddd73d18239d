#include "functions/pending_sleep.h"

#include <algorithm>
#include <chrono>

#include "common/async/lane.h"
#include "common/async/sleep.h"

namespace asofdb {
namespace {

// Far enough from the end of Instant's range that no sum overflows.
constexpr std::chrono::seconds longest_sleep{1'000'000'000};

void block_for(Task<void> wait) {
  Lane::replace_this_thread();
  sync_wait(std::move(wait));
}

}  // namespace

void PendingSleep::add(Instant now, Duration time) {
  const auto extended = [&](Instant end) {
    return std::min<Instant>(std::max(end, now) + time, now + longest_sleep);
  };
  for (Instant end = end_; !end_.compare_exchange_weak(end, extended(end));) {
  }
}

void PendingSleep::add(Wait wait) {
  const std::lock_guard lock(mutex_);
  waits_.push_back(std::move(wait));
  ++unfinished_waits_;
}

// One worker runs the waits, in order, and the others wait for it. If one fails, so does the query.
Task<void> PendingSleep::serve_waits(Cancellation& cancellation) {
  co_await served_.wait_until([this] { return !is_serving_.exchange(true); }, &cancellation);
  std::exception_ptr failure;
  for (; unfinished_waits_ > 0; --unfinished_waits_) {
    const Wait wait = [this] {
      const std::lock_guard lock(mutex_);
      Wait first = std::move(waits_.front());
      waits_.pop_front();
      return first;
    }();
    try {
      if (!failure) co_await wait(&cancellation);
    } catch (...) {
      failure = std::current_exception();
      cancellation.cancel(to_sql_error(failure));
    }
  }
  is_serving_ = false;
  served_.notify_all();
  cancellation.check();
}

Task<void> PendingSleep::serve(Cancellation& cancellation) {
  if (has_waits()) co_await serve_waits(cancellation);
  Instant end = end_;
  do {
    co_await sleep_until(scheduler_, end, &cancellation);
  } while (!end_.compare_exchange_strong(end, none));
}

void sleep_for_seconds(const FunctionContext& context, double seconds) {
  if (!(seconds > 0)) return;
  using Seconds = std::chrono::duration<double>;
  const auto time = std::chrono::ceil<Duration>(std::min<Seconds>(Seconds(seconds), longest_sleep));
  Clock& clock = *context.clock;
  if (context.sleep != nullptr) return context.sleep->add(clock.now(), time);
  block_until(clock, clock.now() + time, context.cancellation);
}

void wait_before_going_on(const FunctionContext& context, PendingSleep::Wait wait) {
  if (context.sleep != nullptr) return context.sleep->add(std::move(wait));
  block_for(wait(context.cancellation));
}

void block_for_pending_sleep(const FunctionContext& context) {
  if (context.sleep == nullptr || !context.sleep->is_pending()) return;
  if (context.sleep->has_waits()) return block_for(context.sleep->serve(*context.cancellation));
  block_until(*context.clock, context.sleep->end(), context.cancellation);
}

int64_t time_of_day_after_sleep(const FunctionContext& context) {
  const Clock& clock = *context.clock;
  if (context.sleep == nullptr || !context.sleep->is_pending()) return clock.time_of_day();
  // Read in this order and rounded up, the result is never short of the time that was slept.
  const Duration owed = std::max(context.sleep->end() - clock.now(), Duration::zero());
  return clock.time_of_day() + std::chrono::ceil<std::chrono::microseconds>(owed).count();
}

}  // namespace asofdb
