#include "common/async/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <system_error>

namespace asofdb {
namespace {

// Address space only: pages are touched as deep as a statement goes.
constexpr size_t deep_stack_bytes = size_t{256} << 20;
constexpr size_t min_blocking_threads = 4;

// Calls that wait for threads, first come first served.
template <typename Call>
class CallQueue {
 public:
  explicit CallQueue(std::atomic<size_t>& unfinished) : unfinished_(unfinished) {}

  void push(Call call) {
    ++unfinished_;
    std::unique_lock lock(mutex_);
    calls_.push_back(std::move(call));
    size_.store(calls_.size(), std::memory_order_relaxed);
    const bool has_sleeper = sleepers_ > 0;
    lock.unlock();
    if (has_sleeper) changed_.notify_one();
  }

  void serve_until_closed() {
    for (Call call = pop(false); call; call = pop(true)) {
      call();
      call = nullptr;
      if (--unfinished_ == 0) unfinished_.notify_all();
    }
  }

  // How many calls may run at once, however many threads serve.
  size_t add_capacity(ptrdiff_t change) {
    const std::lock_guard lock(mutex_);
    changed_.notify_one();
    return capacity_ += change;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  // More calls than idle threads are about to take.
  bool has_backlog() const {
    const size_t waiting = size_.load(std::memory_order_relaxed);
    return waiting > 0 && waiting + running_ > capacity_;
  }

 private:
  Call pop(bool was_running) {
    std::unique_lock lock(mutex_);
    if (was_running) --running_;
    while (calls_.empty() || running_ >= capacity_) {
      if (closed_) return nullptr;
      ++sleepers_;
      changed_.wait(lock);
      --sleepers_;
    }
    ++running_;
    Call call = std::move(calls_.front());
    calls_.pop_front();
    size_.store(calls_.size(), std::memory_order_relaxed);
    return call;
  }

  std::atomic<size_t>& unfinished_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Call> calls_;
  std::atomic<size_t> size_ = 0;
  std::atomic<size_t> running_ = 0;
  std::atomic<size_t> capacity_ = 0;
  size_t sleepers_ = 0;
  bool closed_ = false;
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
  ~State() {
    coroutines.close();
    blocking_calls.close();
  }

  // A thread that was started for a stand-in stays, idle, for the next one.
  void add_worker() {
    const std::lock_guard lock(workers_mutex);
    if (coroutines.add_capacity(0) == workers.size()) {
      workers.emplace_back([this] {
        of_this_worker = this;
        coroutines.serve_until_closed();
      });
    }
    coroutines.add_capacity(1);
  }

  static inline thread_local State* of_this_worker = nullptr;

  std::atomic<size_t> unfinished = 0;
  CallQueue<std::coroutine_handle<>> coroutines{unfinished};
  CallQueue<std::function<void()>> blocking_calls{unfinished};
  size_t worker_count = 0;
  std::mutex workers_mutex;
  std::list<DeepStackThread> workers;
  std::list<DeepStackThread> blocking_threads;
};

ThreadPool::ThreadPool(size_t workers) : state_(std::make_unique<State>()) {
  State* state = state_.get();
  state->worker_count = workers;
  for (size_t i = 0; i < workers; ++i) state->add_worker();
  for (size_t i = 0; i < std::max(workers, min_blocking_threads); ++i) {
    state->blocking_calls.add_capacity(1);
    state->blocking_threads.emplace_back([state] { state->blocking_calls.serve_until_closed(); });
  }
}

ThreadPool::StandIn::StandIn() : pool_(State::of_this_worker) {
  if (pool_ != nullptr) pool_->add_worker();
}

ThreadPool::StandIn::~StandIn() {
  if (pool_ != nullptr) pool_->coroutines.add_capacity(-1);
}

ThreadPool::~ThreadPool() {
  auto& unfinished = state_->unfinished;
  for (size_t count = unfinished; count != 0; count = unfinished) unfinished.wait(count);
}

void ThreadPool::post(std::coroutine_handle<> coroutine) {
  state_->coroutines.push(coroutine);
}

void ThreadPool::post_blocking(std::function<void()> call) {
  state_->blocking_calls.push(std::move(call));
}

size_t ThreadPool::worker_count() const {
  return state_->worker_count;
}

bool ThreadPool::has_waiting_work() const {
  return state_->coroutines.has_backlog();
}

}  // namespace asofdb
