#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <memory>
#include <string>

#include "common/async/periodic_job.h"
#include "common/async/sleep.h"
#include "common/async/thread_pool.h"
#include "tests/support/manual_clock.h"

namespace asofdb {
namespace {

using namespace std::chrono_literals;

TEST(Timers, FireOnceInTheOrderOfTheirDeadlines) {
  ManualClock clock;
  std::string fired;
  Timer a(clock, [&] { fired += 'a'; });
  Timer b(clock, [&] { fired += 'b'; });
  Timer c(clock, [&] { fired += 'c'; });
  a.start(3s);
  b.start(2s);
  c.start(1s);
  clock.advance(1s - 1ns);
  EXPECT_EQ(fired, "");
  clock.advance(1ns);
  EXPECT_EQ(fired, "c");
  clock.advance(1h);
  clock.advance(1h);
  EXPECT_EQ(fired, "cba");
}

TEST(Timers, CanBeMovedCancelledAndDestroyed) {
  ManualClock clock;
  std::string fired;
  Timer moved(clock, [&] { fired += 'm'; });
  Timer cancelled(clock, [&] { fired += 'c'; });
  moved.start(1s);
  moved.start(5s);
  cancelled.start(1s);
  cancelled.cancel();
  Timer(clock, [&] { fired += 'd'; }).start(1s);
  clock.advance(4s);
  EXPECT_EQ(fired, "");
  clock.advance(1s);
  EXPECT_EQ(fired, "m");
}

TEST(Timers, ACallbackMayRestartOrDestroyItsTimer) {
  ManualClock clock;
  int calls = 0;
  std::unique_ptr<Timer> timer;
  timer = std::make_unique<Timer>(clock, [&] { ++calls < 3 ? timer->start(1s) : timer.reset(); });
  timer->start(1s);
  for (int second = 0; second < 5; ++second) clock.advance(1s);
  EXPECT_EQ(calls, 3);
}

TEST(Timers, TheSystemClockWakesForAnEarlierDeadline) {
  std::promise<void> fired;
  Timer late(system_clock(), [] { ADD_FAILURE(); });
  Timer early(system_clock(), [&] { fired.set_value(); });
  late.start(24h);
  early.start(1us);
  EXPECT_EQ(fired.get_future().wait_for(1min), std::future_status::ready);
}

TEST(Timers, APeriodicJobRunsOnceForEachInterval) {
  ManualClock clock;
  std::atomic<int> runs = 0;
  const PeriodicJob job(clock, 1min, [&] { ++runs; });
  for (int minute = 0; minute < 3; ++minute) {
    clock.await_timer(1min);
    EXPECT_EQ(runs, minute);
    clock.advance(1min);
  }
}

TEST(Timers, SleepersHoldNoThreadAndWakeInTurn) {
  ManualClock clock;
  std::atomic<int> awake = 0;
  ThreadPool pool(1, clock);
  for (int i = 1; i <= 100; ++i) {
    start_detached(sleep_until(pool, clock.now() + i * 1h, nullptr), [&](auto) {
      ++awake;
      awake.notify_one();
    });
  }
  for (int hour = 0; hour < 100; ++hour) {
    EXPECT_EQ(awake, hour);
    clock.advance(1h);
    awake.wait(hour);
  }
}

TEST(Timers, CancellationEndsASleep) {
  ManualClock clock;
  ThreadPool pool(1, clock);
  Cancellation cancellation;
  auto suspended = std::async([&] { sync_wait(sleep_until(pool, Instant(1h), &cancellation)); });
  auto blocked = std::async([&] { block_until(clock, Instant(2h), &cancellation); });
  clock.await_timer(1h);
  clock.await_timer(2h);
  cancellation.cancel({SqlState::QueryCanceled, "stop"});
  EXPECT_THROW(suspended.get(), SqlError);
  EXPECT_THROW(blocked.get(), SqlError);
}

}  // namespace
}  // namespace asofdb
