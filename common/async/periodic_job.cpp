#include "common/async/periodic_job.h"

#include <utility>

namespace asofdb {

PeriodicJob::PeriodicJob(Clock& clock, Duration interval, std::function<void()> run)
    : timer_(clock, [this] { set_and_notify(is_due_); }) {
  timer_.start(interval);
  thread_ = std::thread([this, interval, run = std::move(run)] {
    while (wait_until_due()) {
      run();
      timer_.start(interval);
    }
  });
}

PeriodicJob::~PeriodicJob() {
  set_and_notify(is_stopping_);
  thread_.join();
}

void PeriodicJob::set_and_notify(bool& flag) {
  const std::lock_guard lock(mutex_);
  flag = true;
  changed_.notify_one();
}

bool PeriodicJob::wait_until_due() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_due_ || is_stopping_; });
  is_due_ = false;
  return !is_stopping_;
}

}  // namespace asofdb
