#include "common/async/busy_poll.h"

#include <gtest/gtest.h>

#include "tests/support/manual_clock.h"

namespace asofdb {
namespace {

// How many of so many waits poll at all, where each event takes `delay` to come.
int waits_that_poll(BusyPoll& busy_poll, ManualClock& clock, int waits, Duration delay) {
  int polled = 0;
  for (int wait = 0; wait < waits; ++wait) {
    const Instant start = clock.now();
    busy_poll.finds_event([&] {
      clock.advance(scheduling::busy_poll_time / 5);
      return clock.now() - start >= delay;
    });
    EXPECT_LE(clock.now() - start, scheduling::busy_poll_time);
    polled += clock.now() != start ? 1 : 0;
  }
  return polled;
}

TEST(BusyPoll, BacksOffFromASlowClientAndReturnsForAPromptOne) {
  ManualClock clock;
  BusyPoll busy_poll(clock);
  const Duration prompt = scheduling::busy_poll_time / 2;
  EXPECT_EQ(waits_that_poll(busy_poll, clock, 1000, prompt), 1000);
  EXPECT_LT(waits_that_poll(busy_poll, clock, 10'000, 2 * scheduling::busy_poll_time), 100);
  EXPECT_GT(waits_that_poll(busy_poll, clock, 1000, prompt), 700);
}

}  // namespace
}  // namespace asofdb
