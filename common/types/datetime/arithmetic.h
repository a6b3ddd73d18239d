#pragma once

#include <cstdint>

#include "common/types/datetime/calendar.h"

// Arithmetic on dates, timestamps and intervals. Infinities pass through, and a result out of range
// throws 22008. A `zone` is null for a timestamp, and the session's zone for a timestamptz.
namespace asofdb {

class TimeZone;

[[noreturn]] void throw_date_out_of_range();
[[noreturn]] void throw_timestamp_out_of_range();
[[noreturn]] void throw_interval_out_of_range();

inline int32_t checked_date(int64_t days) {
  if (!is_date_in_range(days)) throw_date_out_of_range();
  return static_cast<int32_t>(days);
}
inline int64_t checked_timestamp(Int128 micros) {
  if (!is_timestamp_in_range(micros)) throw_timestamp_out_of_range();
  return static_cast<int64_t>(micros);
}
Interval checked_interval(Int128 months, Int128 days, Int128 micros);

int64_t date_to_timestamp(int32_t date, const TimeZone* zone = nullptr);
int32_t timestamp_to_date(int64_t timestamp, const TimeZone* zone = nullptr);

// Months first, then days, both on the zone's wall clock, then the time.
int64_t add_interval(int64_t timestamp, Interval interval, const TimeZone* zone = nullptr);
int64_t subtract_interval(int64_t timestamp, Interval interval, const TimeZone* zone = nullptr);

// For bounds, such as a tolerance or a RANGE frame. A result out of range does not throw: it lies
// beyond every finite timestamp on that side, but short of the infinity.
int64_t add_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone);
int64_t subtract_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone);
int64_t date_to_timestamp_saturating(int32_t date);

// a - b, in days and time.
Interval timestamp_difference(int64_t a, int64_t b);

// The length by which intervals compare, with a month as 30 days.
constexpr Int128 interval_span(Interval interval) {
  const int64_t days = int64_t{interval.months} * days_per_interval_month + interval.days;
  return Int128{days} * micros_per_day + interval.micros;
}

Interval operator-(Interval interval);
Interval operator+(Interval a, Interval b);
Interval operator-(Interval a, Interval b);
// Fractions of a month spill into days, and fractions of a day into the time.
Interval operator*(Interval interval, double factor);
Interval operator/(Interval interval, double divisor);

// Rounds a time or timestamp to the fractional digits that its modifier allows.
int64_t round_to_precision(int64_t micros, int32_t typmod);
// Drops the fields, and rounds off the digits, that the modifier leaves out.
Interval with_typmod(Interval interval, int32_t typmod);

}  // namespace asofdb
