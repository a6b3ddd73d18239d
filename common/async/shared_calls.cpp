#include "common/async/shared_calls.h"

#include <algorithm>
#include <atomic>
#include <latch>
#include <memory>

#include "common/memory/heap.h"

namespace asofdb {
namespace {

// A worker may come to it after the last call, when `body` is gone.
struct SharedCalls {
  SharedCalls(size_t calls, const std::function<void(size_t)>& call)
      : count(calls), body(call), unfinished(static_cast<ptrdiff_t>(calls)) {}

  bool make_next() {
    const size_t index = next++;
    if (index >= count) return false;
    body(index);
    unfinished.count_down();
    return true;
  }

  size_t count;
  const std::function<void(size_t)>& body;
  std::atomic<size_t> next = 0;
  std::latch unfinished;
};

Task<void> help_with(std::shared_ptr<SharedCalls> calls, Scheduler& scheduler) {
  co_await Reschedule{scheduler};
  while (calls->make_next()) co_await YieldPoint{scheduler};
}

}  // namespace

void share_calls(Scheduler& scheduler, size_t count, const std::function<void(size_t)>& body) {
  const auto calls = std::make_shared<SharedCalls>(count, body);
  for (size_t i = 1; i < std::min(count, scheduler.worker_count()); ++i) {
    const UnwatchedHeap unwatched;  // failing here would leave a worker with a dead `body`
    start_detached(help_with(calls, scheduler), [](const std::exception_ptr&) {});
  }
  while (calls->make_next()) {
  }
  calls->unfinished.wait();
}

}  // namespace asofdb
