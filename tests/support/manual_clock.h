#pragma once

#include <atomic>
#include <condition_variable>
#include <set>

#include "common/async/clock.h"

namespace asofdb {

// Stands still until a test moves it. Its day begins at 2000-01-01 00:00 UTC.
class ManualClock final : public Clock {
 public:
  Instant now() const override { return now_; }
  int64_t time_of_day() const override { return whole_micros(now().time_since_epoch()); }

  // Fires the timers that fall due, on this thread.
  void advance(Duration time) {
    Lock lock = lock_timers();
    now_ = now() + time;
    while (first_deadline().value_or(Instant::max()) <= now()) fire_first(lock);
  }

  // Blocks until some thread has started a timer that is due after exactly this long.
  void await_timer(Duration delay) {
    Lock lock = lock_timers();
    timer_started_.wait(lock, [&] { return deadlines_.contains(now() + delay); });
  }

 private:
  void on_timer_started(Instant deadline) override {
    deadlines_.insert(deadline);
    timer_started_.notify_all();
  }

  std::atomic<Instant> now_ = Instant();
  std::set<Instant> deadlines_;
  std::condition_variable timer_started_;
};

}  // namespace asofdb
