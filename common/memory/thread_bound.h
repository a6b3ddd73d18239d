#pragma once

#include <utility>

namespace asofdb {

// A member of each guard that keeps its state in the thread, such as HeapWatch. A coroutine may
// resume on another thread, so in a debug build `co_await` fails while such a guard lives.
class ThreadBound {
 public:
#ifdef NDEBUG
  static constexpr bool is_checked = false;
#else
  static constexpr bool is_checked = true;
#endif

  // Hides the guards that already live, from a coroutine that does not own them.
  class Exemption {
   public:
    Exemption() : hidden_(std::exchange(count_, 0)) {}
    Exemption(const Exemption&) = delete;
    Exemption& operator=(const Exemption&) = delete;
    ~Exemption() { count_ = hidden_; }

   private:
    int hidden_;
  };

  ThreadBound() {
    if constexpr (is_checked) ++count_;
  }
  ThreadBound(const ThreadBound&) = delete;
  ThreadBound& operator=(const ThreadBound&) = delete;
  ~ThreadBound() {
    if constexpr (is_checked) --count_;
  }

  static void check_none();

 private:
  static inline constinit thread_local int count_ = 0;
};

}  // namespace asofdb
