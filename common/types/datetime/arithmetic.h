#pragma once

#include <cstdint>

#include "common/types/datetime/calendar.h"
#include "common/types/datetime/precision.h"

// Arithmetic on dates, timestamps and intervals. Infinities pass through, and a result out of range
// throws 22008. A `zone` is null for a timestamp, and the session's zone for a timestamptz.
// `P` is the precision of every timestamp and interval that a template takes or returns.
namespace asofdb {

class TimeZone;

[[noreturn]] void throw_date_out_of_range();
[[noreturn]] void throw_timestamp_out_of_range();
[[noreturn]] void throw_interval_out_of_range();

inline int32_t checked_date(int64_t days) {
  if (!is_date_in_range(days)) throw_date_out_of_range();
  return static_cast<int32_t>(days);
}
template <typename P = Micros>
int64_t checked_timestamp(Int128 ticks) {
  if (!P::is_in_range(ticks)) throw_timestamp_out_of_range();
  return static_cast<int64_t>(ticks);
}
Interval checked_interval(Int128 months, Int128 days, Int128 ticks);

// Puts together what P::micros_of and P::rest_of take apart.
template <typename P>
int64_t timestamp_from_micros(int64_t micros, int64_t rest = 0) {
  if (P::per_micro == 1 || !is_finite_timestamp(micros)) return micros;
  return checked_timestamp<P>(P::ticks_of(micros) + rest);
}
// To the nearest microsecond, and from half way to the later one.
inline int64_t timestamp_rounded_to_micros(int64_t nanos) {
  const bool rounds_up = is_finite_timestamp(nanos) && Nanos::rest_of(nanos) >= 500;
  return Nanos::micros_of(nanos) + (rounds_up ? 1 : 0);
}
template <typename P>
Interval interval_from_micros(Interval interval) {
  return checked_interval(interval.months, interval.days, Int128{interval.ticks} * P::per_micro);
}
// To the nearest microsecond, and from half way away from zero.
Interval interval_rounded_to_micros(Interval nanos);
template <typename P>
constexpr Interval interval_floored_to_micros(Interval interval) {
  return {floor_div(interval.ticks, P::per_micro), interval.days, interval.months};
}

int64_t date_to_timestamp(int32_t date, const TimeZone* zone = nullptr);
int32_t timestamp_to_date(int64_t timestamp, const TimeZone* zone = nullptr);

// Months first, then days, both on the zone's wall clock, then the time.
template <typename P = Micros>
int64_t add_interval(int64_t timestamp, Interval interval, const TimeZone* zone = nullptr);
template <typename P = Micros>
int64_t subtract_interval(int64_t timestamp, Interval interval, const TimeZone* zone = nullptr);

// For bounds, such as a tolerance or a RANGE frame. A result out of range does not throw: it lies
// beyond every finite timestamp on that side, but short of the infinity.
template <typename P = Micros>
int64_t add_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone);
template <typename P = Micros>
int64_t subtract_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone);
int64_t date_to_timestamp_saturating(int32_t date);

// a - b, in days and time.
template <typename P = Micros>
Interval timestamp_difference(int64_t a, int64_t b);

// The length in ticks by which intervals compare, with a month as 30 days.
template <typename P = Micros>
constexpr Int128 interval_span(Interval interval) {
  const int64_t days = int64_t{interval.months} * days_per_interval_month + interval.days;
  return Int128{days} * P::per_day + interval.ticks;
}

// The length in ticks that `extract` calls its epoch, with a year as 365.25 days.
template <typename P>
constexpr Int128 interval_epoch_ticks(Interval interval) {
  constexpr Int128 per_year = Int128{P::per_day} * 1461 / 4;
  return interval.months / 12 * per_year +
         interval_span<P>({interval.ticks, interval.days, interval.months % 12});
}

// These three serve either precision.
Interval operator-(Interval interval);
Interval operator+(Interval a, Interval b);
Interval operator-(Interval a, Interval b);
// Fractions of a month spill into days, and fractions of a day into the time.
template <typename P>
Interval multiply_interval(Interval interval, double factor);
template <typename P>
Interval divide_interval(Interval interval, double divisor);

// Rounds a time or timestamp to the fractional digits that its modifier allows.
template <typename P = Micros>
int64_t round_to_precision(int64_t ticks, int32_t typmod);
// Drops the fields, and rounds off the digits, that the modifier leaves out.
template <typename P = Micros>
Interval with_typmod(Interval interval, int32_t typmod);
// The ticks in a unit of the last of so many fractional digits.
template <typename P>
constexpr int64_t ticks_per_last_digit(int digits) {
  int64_t ticks = 1;
  for (; digits < P::digits; ++digits) ticks *= 10;
  return ticks;
}

}  // namespace asofdb
