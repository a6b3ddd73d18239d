#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <optional>

#include "common/error.h"

namespace asofdb {

// Tells a statement to stop. Thread-safe.
class Cancellation {
 public:
  // Calls `wake` once if the statement is, or has been, cancelled. `wake` runs under this object's
  // lock, so it should do no more than make a waiter runnable. No call outlasts the destructor.
  class Listener {
   public:
    Listener(Cancellation& cancellation, std::function<void()> wake);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

   private:
    Cancellation& cancellation_;
    std::list<std::function<void()>>::iterator position_;
  };

  // The first reason stays.
  void cancel(SqlError reason);
  bool is_cancelled() const { return cancelled_.load(std::memory_order_acquire); }
  // Throws the reason, if there is one.
  void check() const {
    if (is_cancelled()) throw SqlError(*reason_);
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> cancelled_ = false;
  std::optional<SqlError> reason_;
  std::list<std::function<void()>> listeners_;
};

}  // namespace asofdb
