#pragma once

#include <cstdint>

namespace asofdb::parquet {

// What a stored time or duration counts, in Arrow's order.
enum class ClockUnit : uint8_t { Seconds, Millis, Micros, Nanos };

// Of a second.
constexpr int fraction_digits(ClockUnit unit) {
  return 3 * static_cast<int>(unit);
}

}  // namespace asofdb::parquet
