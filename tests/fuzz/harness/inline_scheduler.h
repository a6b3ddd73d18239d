#pragma once

#include <deque>

#include "common/async/scheduler.h"

namespace asofdb::fuzz {

// Runs everything on the one thread that uses it, so that an input takes the same path each time.
class InlineScheduler final : public Scheduler {
 public:
  void post(std::coroutine_handle<> coroutine) override {
    waiting_.push_back(coroutine);
    if (waiting_.size() > 1) return;  // an outer call will come to it
    for (; !waiting_.empty(); waiting_.pop_front()) waiting_.front().resume();
  }
  void post_blocking(std::function<void()> call) override { call(); }
  size_t worker_count() const override { return 2; }
  bool should_yield() const override { return false; }

 private:
  // The first is running.
  std::deque<std::coroutine_handle<>> waiting_;
};

}  // namespace asofdb::fuzz
