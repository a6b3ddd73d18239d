#pragma once

#include <cstdint>

#include "common/types/datetime/calendar.h"

namespace asofdb {

// A value of time with time zone.
struct ZonedTime {
  // A POSIX zone can be a week off Greenwich, which is less than this.
  static constexpr int32_t offset_limit = 1 << 20;

  int64_t time = 0;    // on the local clock
  int32_t offset = 0;  // seconds east

  // A vector holds the time at Greenwich, and below it the offset westwards: PostgreSQL's order.
  static constexpr ZonedTime from_stored(int64_t stored) {
    const auto offset = static_cast<int32_t>(offset_limit - (stored & (2 * offset_limit - 1)));
    return {floor_div(stored, 2 * offset_limit) + offset * micros_per_second, offset};
  }
  constexpr int64_t stored() const {
    return at_greenwich() * 2 * offset_limit + offset_limit - offset;
  }

  // It may be before or after the day.
  constexpr int64_t at_greenwich() const { return time - offset * micros_per_second; }
};

}  // namespace asofdb
