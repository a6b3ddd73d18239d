#pragma once

#include <cstdint>
#include <ctime>

#include "common/types/datetime/calendar.h"

namespace asofdb {

inline int64_t clock_micros(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * micros_per_second + now.tv_nsec / 1000;
}

// The time of day, as a timestamptz.
inline int64_t wall_clock_now() {
  return clock_micros(CLOCK_REALTIME) + unix_epoch_micros;
}

// Microseconds that never go back, for deadlines and durations.
inline int64_t steady_clock_now() {
  return clock_micros(CLOCK_MONOTONIC);
}

}  // namespace asofdb
