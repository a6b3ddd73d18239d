#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "common/async/scheduler.h"

namespace asofdb {

// A thread with a stack deep enough to parse, plan and evaluate the most deeply nested statement
// that is accepted. Joins on destruction.
class DeepStackThread {
 public:
  explicit DeepStackThread(std::function<void()> body);
  DeepStackThread(const DeepStackThread&) = delete;
  DeepStackThread& operator=(const DeepStackThread&) = delete;
  ~DeepStackThread();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A set of deep-stack workers, and a few more threads for blocking calls. Each set exists twice,
// for young work and for old. Work that keeps every thread from its queue for some milliseconds is
// left to finish beside fresh ones. The destructor waits for all work that has been posted.
class ThreadPool final : public Scheduler {
 public:
  // Has another thread take this worker's place at once. It is for the rare wait that cannot
  // suspend, such as pg_sleep within an expression. Does nothing on other threads.
  static void step_aside();

  explicit ThreadPool(size_t workers);
  ~ThreadPool() override;

  void post(std::coroutine_handle<> coroutine) override;
  void post_blocking(std::function<void()> call) override;
  size_t worker_count() const override;
  bool has_waiting_work() const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace asofdb
