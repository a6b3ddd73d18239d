#include "executor/operators/asof/turns.h"

#include <chrono>
#include <thread>

namespace asofdb {

// A turn usually comes sooner than a sleeping thread could be woken, so wait for it awake for a
// while, unless other work could use the thread.
Task<void> Turns::wait_for(size_t turn) {
  const Instant end = system_clock().now() + std::chrono::microseconds(300);
  while (current_ != turn && !query_.scheduler.should_yield() && system_clock().now() < end) {
    std::this_thread::yield();
  }
  return changed_.wait_until([this, turn] { return current_ == turn; }, &query_.cancellation);
}

void Turns::pass() {
  ++current_;
  changed_.notify_all();
}

}  // namespace asofdb
