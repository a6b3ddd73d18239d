#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

#include "common/memory/thread_bound.h"

namespace asofdb {

namespace task_detail {

struct PromiseBase {
  struct ResumeAwaiter {
    std::coroutine_handle<> next;
    bool await_ready() const noexcept { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<>) const noexcept { return next; }
    void await_resume() const noexcept {}
  };

  std::suspend_always initial_suspend() const noexcept { return {}; }
  ResumeAwaiter final_suspend() const noexcept { return {continuation}; }
  void unhandled_exception() noexcept { error = std::current_exception(); }
  template <typename Awaitable>
  Awaitable&& await_transform(Awaitable&& awaitable) const {
    if constexpr (ThreadBound::is_checked) ThreadBound::check_none();
    return std::forward<Awaitable>(awaitable);
  }

  std::coroutine_handle<> continuation;
  std::exception_ptr error;
};

template <typename T>
struct Result {
  void return_value(T returned) { value.emplace(std::move(returned)); }
  T take() { return std::move(*value); }
  std::optional<T> value;
};

template <>
struct Result<void> {
  void return_void() const {}
  void take() const {}
};

}  // namespace task_detail

// A coroutine that starts when awaited, which may happen once. It may finish on another thread.
// What it takes by reference, a lambda's captures included, must outlive the co_await.
template <typename T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : task_detail::PromiseBase, task_detail::Result<T> {
    Task get_return_object() {
      return Task(std::coroutine_handle<promise_type>::from_promise(*this));
    }
  };

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool await_ready() const noexcept { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiting) noexcept {
    handle_.promise().continuation = awaiting;
    return handle_;
  }
  T await_resume() {
    if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    return handle_.promise().take();
  }

 private:
  explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

  std::coroutine_handle<promise_type> handle_;
};

}  // namespace asofdb
