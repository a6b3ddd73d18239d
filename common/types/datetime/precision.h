#pragma once

#include <cstdint>

#include "common/type.h"
#include "common/types/datetime/calendar.h"

// Timestamps and intervals count ticks, which are microseconds or nanoseconds. Code that serves
// both is a template on the precision. Calendars and zones work in microseconds, so such code takes
// a time apart into those and the rest.
namespace asofdb {

template <bool IsNano>
struct TimePrecision {
  static constexpr int digits = IsNano ? 9 : 6;
  static constexpr TypeId timestamp = IsNano ? TypeId::TimestampNs : TypeId::Timestamp;
  static constexpr TypeId timestamptz = IsNano ? TypeId::TimestampTzNs : TypeId::TimestampTz;
  static constexpr TypeId interval = IsNano ? TypeId::IntervalNs : TypeId::Interval;

  static constexpr int64_t nanos_per_tick = IsNano ? 1 : 1000;
  static constexpr int64_t per_micro = IsNano ? 1000 : 1;
  static constexpr int64_t per_second = per_micro * micros_per_second;
  static constexpr int64_t per_minute = per_micro * micros_per_minute;
  static constexpr int64_t per_hour = per_micro * micros_per_hour;
  static constexpr int64_t per_day = per_micro * micros_per_day;
  // Where tick zero lies, in microseconds from 2000-01-01.
  static constexpr int64_t epoch_micros = IsNano ? unix_epoch_micros : 0;

  // Either range leaves room to add a day or a zone's offset without overflow.
  static constexpr bool is_in_range(Int128 ticks) {
    if constexpr (IsNano) {
      constexpr int64_t first = (days_from_civil(1678, 1, 1) - unix_epoch_days) * per_day;
      constexpr int64_t end = (days_from_civil(2262, 1, 1) - unix_epoch_days) * per_day;
      return ticks >= first && ticks < end;
    }
    return is_timestamp_in_range(ticks);
  }

  // A timestamp as microseconds from 2000-01-01, rounded down. Infinities pass through.
  static constexpr int64_t micros_of(int64_t ticks) {
    if constexpr (IsNano) {
      if (is_finite_timestamp(ticks)) return floor_div(ticks, per_micro) + epoch_micros;
    }
    return ticks;
  }
  // The nanoseconds that rounding down to microseconds drops.
  static constexpr int64_t rest_of(int64_t ticks) {
    return IsNano ? floor_mod(ticks, per_micro) : 0;
  }
  // The inverse of micros_of for a finite time, with no check of the range.
  static constexpr Int128 ticks_of(Int128 micros) { return (micros - epoch_micros) * per_micro; }
  // A finite timestamp on a scale that both precisions share.
  static constexpr Int128 unix_nanos_of(int64_t ticks) {
    return (Int128{ticks} + epoch_micros - unix_epoch_micros) * nanos_per_tick;
  }
};

using Micros = TimePrecision<false>;
using Nanos = TimePrecision<true>;

// Calls `visit(P{})` with the precision of the type.
template <typename Visitor>
decltype(auto) dispatch_precision(Type type, Visitor&& visit) {
  if (type.has_nanoseconds()) return visit(Nanos{});
  return visit(Micros{});
}

template <typename Visitor>
void for_each_precision(Visitor&& visit) {
  visit(Micros{});
  visit(Nanos{});
}

}  // namespace asofdb
