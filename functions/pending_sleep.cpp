#include "functions/pending_sleep.h"

#include <algorithm>
#include <chrono>

#include "common/async/sleep.h"

namespace asofdb {
namespace {

// Far enough from the end of Instant's range that no sum overflows.
constexpr std::chrono::seconds longest_sleep{1'000'000'000};

}  // namespace

void PendingSleep::add(Instant now, Duration time) {
  const auto extended = [&](Instant end) {
    return std::min<Instant>(std::max(end, now) + time, now + longest_sleep);
  };
  for (Instant end = end_; !end_.compare_exchange_weak(end, extended(end));) {
  }
}

Task<void> PendingSleep::serve(Scheduler& scheduler, Cancellation& cancellation) {
  Instant end = end_;
  do {
    co_await sleep_until(scheduler, end, &cancellation);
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

void block_for_pending_sleep(const FunctionContext& context) {
  if (context.sleep == nullptr || !context.sleep->is_pending()) return;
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
