#pragma once

#include <cstdint>
#include <utility>

#include "functions/datetime/zoned_buckets.h"
#include "functions/datetime/zones.h"

// The start of the bucket that holds a time. Each function checks its width.
namespace asofdb {

// A Monday, so that weeks start on one. Buckets of months count from its month.
template <typename P>
constexpr int64_t default_bucket_origin = P::ticks_of(days_from_civil(2000, 1, 3) * micros_per_day);

// The last point at or before `value` of a grid through `origin`.
inline Int128 grid_floor(int64_t value, int64_t width, int64_t origin) {
  int64_t distance = 0;
  if (__builtin_sub_overflow(value, origin, &distance)) [[unlikely]] {
    distance = floor_mod(value, width) - floor_mod(origin, width);
  }
  return Int128{value} - floor_mod(distance, width);
}

template <typename P>
int64_t length_without_months(Interval width) {
  return checked_interval(0, 0, interval_span<P>(width)).ticks;
}

inline void check_bucket_width(int64_t width) {
  if (width <= 0) throw SqlError(SqlState::InvalidParameterValue, "period must be greater than 0");
}

template <typename P>
int64_t month_bucket(Interval width, int64_t timestamp, int64_t origin) {
  if (width.days != 0 || width.ticks != 0) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "month intervals cannot have day or time component");
  }
  check_bucket_width(width.months);
  const auto month_number = [](int64_t ticks) {
    const CivilDate date = civil_from_days(floor_div(P::micros_of(ticks), micros_per_day));
    return int64_t{date.year} * 12 + date.month - 1;
  };
  const auto month =
      static_cast<int64_t>(grid_floor(month_number(timestamp), width.months, month_number(origin)));
  const int64_t day =
      days_from_civil(floor_div(month, 12), static_cast<int>(floor_mod(month, 12)) + 1, 1);
  return checked_timestamp<P>(P::ticks_of(Int128{day} * micros_per_day));
}

template <typename P>
int64_t bucket_from_origin(Interval width, int64_t timestamp, int64_t origin) {
  if (!is_finite_timestamp(timestamp)) return timestamp;
  if (!is_finite_timestamp(origin))
    throw SqlError(SqlState::InvalidParameterValue, "origin must be finite");
  if (width.months != 0) return month_bucket<P>(width, timestamp, origin);
  const int64_t length = width.days == 0 ? width.ticks : length_without_months<P>(width);
  check_bucket_width(length);
  return checked_timestamp<P>(grid_floor(timestamp, length, origin));
}

template <typename P>
int64_t shifted_bucket(Interval width, int64_t timestamp, int64_t origin, Interval offset) {
  // Months move the origin: taken from the time and added again, they may lose days.
  if (offset.months != 0) origin = add_interval<P>(origin, {0, 0, std::exchange(offset.months, 0)});
  return add_interval<P>(
      bucket_from_origin<P>(width, subtract_interval<P>(timestamp, offset), origin), offset);
}

inline int32_t date_bucket(Interval width, int32_t date, int64_t origin, Interval offset) {
  if (width.ticks % micros_per_day != 0) {
    throw SqlError(SqlState::InvalidParameterValue, "interval must be a multiple of a day");
  }
  return timestamp_to_date(shifted_bucket<Micros>(width, date_to_timestamp(date), origin, offset));
}

// `origin` is a wall-clock time. A bucket of a day or more begins only once, however often the
// clock shows its start.
template <typename P>
int64_t bucket_in_zone(Interval width, int64_t instant, const TimeZone& zone, int64_t origin,
                       Interval offset) {
  if (!is_finite_timestamp(instant)) return instant;
  const auto floor = [&](int64_t local) {
    return shifted_bucket<P>(width, checked_timestamp<P>(local), origin, offset);
  };
  const Int128 length = interval_span<P>(width);
  return checked_timestamp<P>(
      length < P::per_day
          ? short_bucket_start<P>(instant, static_cast<int64_t>(length), zone, floor)
          : first_instant_from<P>(floor(latest_time_shown<P>(instant, zone)), zone));
}

}  // namespace asofdb
