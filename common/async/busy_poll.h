#pragma once

#include <algorithm>
#include <cstdint>

#include "common/async/clock.h"
#include "common/async/scheduling_policy.h"

namespace asofdb {

// Waking a sleeping thread takes about as long as a short statement, so it pays to poll briefly for
// a client's next message before sleeping. Each time that finds nothing, it is left out for twice
// as many waits, so that slow clients and crowded cores cost next to nothing. Not thread-safe.
class BusyPoll {
 public:
  explicit BusyPoll(const Clock& clock = system_clock()) : clock_(clock) {}

  // Whether `poll` returned true in time. If not, the caller goes to sleep.
  template <typename Poll>
  bool finds_event(const Poll& poll) {
    if (waits_to_skip_ > 0) {
      --waits_to_skip_;
      return false;
    }
    const Instant deadline = clock_.now() + scheduling::busy_poll_time;
    while (!poll()) {
      if (clock_.now() < deadline) continue;
      waits_to_skip_ = backoff_ = std::clamp(2 * backoff_, 1U, max_backoff);
      return false;
    }
    // Slowly, since a lucky poll saves less time than a vain one wastes.
    backoff_ -= std::min(backoff_, 1U);
    return true;
  }

 private:
  static constexpr uint32_t max_backoff = 256;

  const Clock& clock_;
  uint32_t backoff_ = 0;
  uint32_t waits_to_skip_ = 0;
};

}  // namespace asofdb
