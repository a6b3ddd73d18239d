#include "common/async/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <system_error>

#include "common/async/lanes.h"

namespace asofdb {
namespace {

// Address space only: pages are touched as deep as a statement goes.
constexpr size_t deep_stack_bytes = size_t{256} << 20;
constexpr size_t min_blocking_threads = 4;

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
  explicit State(size_t workers)
      : worker_count(workers),
        coroutines(workers, unfinished),
        blocking_calls(std::max(workers, min_blocking_threads), unfinished) {}

  const size_t worker_count;
  std::atomic<size_t> unfinished = 0;
  Lanes<std::coroutine_handle<>> coroutines;
  Lanes<std::function<void()>> blocking_calls;
};

ThreadPool::ThreadPool(size_t workers) : state_(std::make_unique<State>(workers)) {
  state_->coroutines.start();
  state_->blocking_calls.start();
}

void ThreadPool::step_aside() {
  Crew<std::coroutine_handle<>>::step_aside();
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
  return state_->coroutines.should_give_way();
}

}  // namespace asofdb
