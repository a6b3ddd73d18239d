#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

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

// The threads of scheduling_policy.h: the event loop's, and a fast and a slow lane of workers.
// Blocking calls have two such lanes of their own. The destructor waits for all posted work.
class ThreadPool final : public Scheduler {
 public:
  // Waits for events, and appends the coroutines that they make ready. Returns false to stop.
  using Poll = std::function<bool(std::vector<std::coroutine_handle<>>& ready)>;

  explicit ThreadPool(size_t workers, Clock& clock = system_clock());
  ~ThreadPool() override;

  // Blocks until `poll` stops the loop, and passes on what it throws. Calls of `poll` never
  // overlap, but are not all on one thread. A pool runs one loop in its life.
  void run_event_loop(Poll poll);

  // For `poll`: whether it is all that runs, and so may keep a core busy at nobody's cost.
  bool has_spare_core() const;

  void post(std::coroutine_handle<> coroutine) override;
  void post_blocking(std::function<void()> call) override;
  size_t worker_count() const override;
  bool should_yield() const override;
  Clock& clock() const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace asofdb
