#include "common/async/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <system_error>
#include <utility>

#include "common/async/job.h"
#include "common/async/lane.h"
#include "common/async/scheduling_policy.h"

namespace asofdb {
namespace {

// Address space only: pages are touched as deep as a statement goes.
constexpr size_t deep_stack_bytes = size_t{256} << 20;
constexpr size_t min_blocking_threads = 4;

// A job inherits the processor time of the one that queues it, and that decides its lane.
struct LanePair {
  LanePair(size_t threads, Lane::Shared& shared)
      : fast({threads, scheduling::stall_time}, shared),
        slow({threads, scheduling::slow_lane_stall_time, scheduling::slow_lane_nice}, shared) {
    fast.start();
    slow.start();
  }

  void push(std::function<void()> run) {
    const Duration cpu_time = job_cpu_time();
    (cpu_time < scheduling::long_work ? fast : slow).push(std::move(run), cpu_time);
  }

  Lane fast;
  Lane slow;
};

// A lane of one thread, whose one job polls, queues the next poll, and then runs a coroutine. So a
// coroutine that keeps the thread stalls the lane, and the polling passes to a standby thread.
class EventLoop {
 public:
  EventLoop(LanePair& workers, Lane::Shared& shared)
      : workers_(workers), lane_({1, scheduling::stall_time}, shared) {}

  void run(ThreadPool::Poll poll) {
    poll_ = std::move(poll);
    std::future<void> ending = ended_.get_future();
    lane_.start();
    queue_poll();
    ending.get();
  }

  bool is_running_coroutine() const { return lane_.has_backlog(); }

 private:
  // Polling needs no account of its processor time, and long work has none.
  void queue_poll() {
    lane_.push([this] { poll_and_run(); }, scheduling::long_work);
  }

  void poll_and_run() {
    try {
      for (ready_.clear(); ready_.empty();) {
        if (!poll_(ready_)) return ended_.set_value();
      }
    } catch (...) {
      return ended_.set_exception(std::current_exception());
    }
    begin_job({});
    std::coroutine_handle<> kept;
    if (lane_.can_replace_threads()) kept = ready_.back();
    for (const std::coroutine_handle<> coroutine : ready_) {
      if (coroutine != kept) workers_.push(coroutine);
    }
    queue_poll();
    if (kept) kept.resume();
  }

  LanePair& workers_;
  ThreadPool::Poll poll_;
  std::vector<std::coroutine_handle<>> ready_;
  std::promise<void> ended_;
  Lane lane_;
};

}  // namespace

struct DeepStackThread::State {
  std::function<void()> body;
  pthread_t thread;
};

DeepStackThread::DeepStackThread(std::function<void()> body) : state_(std::make_unique<State>()) {
  state_->body = std::move(body);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, deep_stack_bytes);
  const auto run = [](void* state) -> void* {
    static_cast<State*>(state)->body();
    return nullptr;
  };
  const int error = pthread_create(&state_->thread, &attributes, run, state_.get());
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
}

DeepStackThread::~DeepStackThread() {
  pthread_join(state_->thread, nullptr);
}

struct ThreadPool::State {
  State(size_t threads, Clock& clock)
      : worker_count(threads),
        shared{clock},
        workers(threads, shared),
        blocking_calls(std::max(threads, min_blocking_threads), shared),
        event_loop(workers, shared) {}

  bool is_this_thread_wanted() const {
    if (is_starter_overdue()) return true;
    if (workers.slow.has_this_thread()) return workers.slow.has_backlog();
    if (!workers.fast.has_this_thread() || workers.fast.has_backlog()) return true;
    // Long work may stay in the fast lane while it takes no core from other work, which spares a
    // lone query the move.
    const size_t busy_threads = workers.fast.busy_threads() + workers.slow.busy_threads() +
                                (event_loop.is_running_coroutine() ? 1 : 0);
    return busy_threads > worker_count && job_cpu_time() >= scheduling::long_work;
  }

  const size_t worker_count;
  Lane::Shared shared;
  LanePair workers;
  LanePair blocking_calls;
  EventLoop event_loop;
};

ThreadPool::ThreadPool(size_t workers, Clock& clock)
    : state_(std::make_unique<State>(workers, clock)) {}

ThreadPool::~ThreadPool() {
  auto& unfinished = state_->shared.unfinished;
  for (size_t count = unfinished; count != 0; count = unfinished) unfinished.wait(count);
}

void ThreadPool::run_event_loop(Poll poll) {
  state_->event_loop.run(std::move(poll));
}

bool ThreadPool::has_spare_core() const {
  return state_->worker_count > 1 && state_->shared.unfinished == 1;
}

void ThreadPool::post(std::coroutine_handle<> coroutine) {
  state_->workers.push(coroutine);
}

void ThreadPool::post_blocking(std::function<void()> call) {
  state_->blocking_calls.push(std::move(call));
}

size_t ThreadPool::worker_count() const {
  return state_->worker_count;
}

bool ThreadPool::should_yield() const {
  return state_->is_this_thread_wanted() && has_job_had_time_slice();
}

Clock& ThreadPool::clock() const {
  return state_->shared.clock;
}

}  // namespace asofdb
