#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "common/async/clock.h"

namespace asofdb {

// Background work that may block or take long, and so has a thread of its own. Each run begins
// `interval` after the end of the one before.
class PeriodicJob {
 public:
  // `run` must not throw.
  PeriodicJob(Clock& clock, Duration interval, std::function<void()> run);
  PeriodicJob(const PeriodicJob&) = delete;
  PeriodicJob& operator=(const PeriodicJob&) = delete;
  // Waits for a run that has begun.
  ~PeriodicJob();

 private:
  void set_and_notify(bool& flag);
  bool wait_until_due();

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_due_ = false;
  bool is_stopping_ = false;
  Timer timer_;
  std::thread thread_;
};

}  // namespace asofdb
