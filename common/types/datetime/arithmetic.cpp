#include "common/types/datetime/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "common/error.h"
#include "common/types/datetime/interval_typmod.h"
#include "common/types/datetime/time_zone.h"

namespace asofdb {
namespace {

// A timestamp on its way through an addition, which may leave the range and come back.
struct MovingTimestamp {
  Int128 micros;
  const TimeZone* zone;
  bool left_range = false;

  // Replaces the day on the wall clock. Beyond the range, the zone no longer matters.
  template <typename MoveDay>
  void move_day(MoveDay move) {
    const auto instant = static_cast<int64_t>(micros);
    const int64_t local = zone ? zone->to_local(instant) : instant;
    micros = Int128{move(floor_div(local, micros_per_day))} * micros_per_day +
             floor_mod(local, micros_per_day);
    if (zone && (is_timestamp_in_range(micros - micros_per_day) ||
                 is_timestamp_in_range(micros + micros_per_day))) {
      micros = zone->to_instant(static_cast<int64_t>(micros));
    }
    left_range = !is_timestamp_in_range(micros);
  }

  void add_months(int64_t months) {
    move_day([months](int64_t day) {
      const CivilDate date = civil_from_days(day);
      const int64_t total = int64_t{date.year} * 12 + date.month - 1 + months;
      const int64_t year = floor_div(total, 12);
      const auto month = static_cast<int>(floor_mod(total, 12) + 1);
      return days_from_civil(year, month, std::min(date.day, days_in_month(year, month)));
    });
  }

  void add_months_and_days(Interval interval, int64_t sign) {
    if (interval.months != 0) add_months(sign * interval.months);
    const int64_t days = sign * interval.days;
    if (days != 0 && zone && !zone->has_fixed_offset() && !left_range) {
      move_day([days](int64_t day) { return day + days; });
    } else {
      micros += Int128{days} * micros_per_day;
    }
  }
};

struct ShiftedTimestamp {
  Int128 ticks;
  bool left_range;  // on the way
};

template <typename P>
ShiftedTimestamp shifted(int64_t timestamp, Interval interval, int sign, const TimeZone* zone) {
  MovingTimestamp moving{P::micros_of(timestamp), zone};
  moving.add_months_and_days(interval, sign);
  return {P::ticks_of(moving.micros) + P::rest_of(timestamp) + Int128{sign} * interval.ticks,
          moving.left_range};
}

template <typename P>
int64_t shift_checked(int64_t timestamp, Interval interval, int sign, const TimeZone* zone) {
  if (!is_finite_timestamp(timestamp)) return timestamp;
  const auto [ticks, left_range] = shifted<P>(timestamp, interval, sign, zone);
  if (left_range) throw_timestamp_out_of_range();
  return checked_timestamp<P>(ticks);
}

template <typename P>
int64_t saturated_timestamp(Int128 ticks) {
  if (P::is_in_range(ticks)) return static_cast<int64_t>(ticks);
  return ticks < 0 ? timestamp_minus_infinity + 1 : timestamp_infinity - 1;
}

template <typename P>
int64_t shift_saturating(int64_t timestamp, Interval interval, int sign, const TimeZone* zone) {
  // Infinities and bounds that are already saturated stay as they are.
  if (!P::is_in_range(timestamp)) return timestamp;
  return saturated_timestamp<P>(shifted<P>(timestamp, interval, sign, zone).ticks);
}

int64_t infinity_like(int32_t date) {
  return date < 0 ? timestamp_minus_infinity : timestamp_infinity;
}

// Microseconds round as PostgreSQL's doubles do. Those would lose nanoseconds after 104 days.
template <typename P>
using TickFloat = std::conditional_t<std::is_same_v<P, Micros>, double, long double>;

template <typename P, typename Float = TickFloat<P>>
Interval interval_from_fractions(Float months, Float days, Float ticks) {
  const auto fits = [](Float value, Float limit) { return value >= -limit && value < limit; };
  if (!fits(months, 0x1p31) || !fits(days, 0x1p31)) throw_interval_out_of_range();
  // Rounding keeps a float's error from turning a whole day into 23:59:59.999999.
  const auto rounded = [](Float value) { return std::rint(value * P::per_second) / P::per_second; };
  const Float month_days = rounded((months - std::trunc(months)) * days_per_interval_month);
  Float seconds =
      rounded((days - std::trunc(days) + month_days - std::trunc(month_days)) * seconds_per_day);
  const Float carried_days = std::trunc(seconds / seconds_per_day);
  seconds -= carried_days * seconds_per_day;
  const Float time = std::rint(ticks + seconds * P::per_second);
  if (!fits(time, 0x1p63)) throw_interval_out_of_range();
  return checked_interval(
      static_cast<int64_t>(months),
      static_cast<int64_t>(std::trunc(days) + std::trunc(month_days) + carried_days),
      static_cast<int64_t>(time));
}

// Half way goes away from zero.
Int128 rounded_to_multiple(Int128 ticks, int64_t unit) {
  return (ticks + (ticks < 0 ? -unit / 2 : unit / 2)) / unit * unit;
}

}  // namespace

void throw_date_out_of_range() {
  throw SqlError(SqlState::DatetimeFieldOverflow, "date out of range");
}

void throw_timestamp_out_of_range() {
  throw SqlError(SqlState::DatetimeFieldOverflow, "timestamp out of range");
}

void throw_interval_out_of_range() {
  throw SqlError(SqlState::DatetimeFieldOverflow, "interval out of range");
}

Interval checked_interval(Int128 months, Int128 days, Int128 ticks) {
  const Interval result{static_cast<int64_t>(ticks), static_cast<int32_t>(days),
                        static_cast<int32_t>(months)};
  if (result.ticks != ticks || result.days != days || result.months != months) {
    throw_interval_out_of_range();
  }
  return result;
}

Interval interval_rounded_to_micros(Interval nanos) {
  return checked_interval(nanos.months, nanos.days,
                          rounded_to_multiple(nanos.ticks, Nanos::per_micro) / Nanos::per_micro);
}

int64_t date_to_timestamp(int32_t date, const TimeZone* zone) {
  if (!is_finite_date(date)) return infinity_like(date);
  if (!is_timestamp_in_range(Int128{date} * micros_per_day)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "date out of range for timestamp");
  }
  const int64_t midnight = date * micros_per_day;
  return zone ? checked_timestamp(zone->to_instant(midnight)) : midnight;
}

int64_t date_to_timestamp_saturating(int32_t date) {
  if (!is_finite_date(date)) return infinity_like(date);
  return saturated_timestamp<Micros>(Int128{date} * micros_per_day);
}

int32_t timestamp_to_date(int64_t timestamp, const TimeZone* zone) {
  if (!is_finite_timestamp(timestamp)) return timestamp < 0 ? date_minus_infinity : date_infinity;
  return checked_date(floor_div(zone ? zone->to_local(timestamp) : timestamp, micros_per_day));
}

template <typename P>
int64_t add_interval(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_checked<P>(timestamp, interval, 1, zone);
}

template <typename P>
int64_t subtract_interval(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_checked<P>(timestamp, interval, -1, zone);
}

template <typename P>
int64_t add_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_saturating<P>(timestamp, interval, 1, zone);
}

template <typename P>
int64_t subtract_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_saturating<P>(timestamp, interval, -1, zone);
}

template <typename P>
Interval timestamp_difference(int64_t a, int64_t b) {
  if (!is_finite_timestamp(a) || !is_finite_timestamp(b)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "cannot subtract infinite timestamps");
  }
  int64_t ticks = 0;
  if (__builtin_sub_overflow(a, b, &ticks)) [[unlikely]] {
    // PostgreSQL refuses this, which for nanoseconds would be a mere 292 years.
    if (std::is_same_v<P, Micros>) throw_interval_out_of_range();
    return checked_interval(0, (Int128{a} - b) / P::per_day, (Int128{a} - b) % P::per_day);
  }
  return {ticks % P::per_day, static_cast<int32_t>(ticks / P::per_day), 0};
}

Interval operator-(Interval interval) {
  return Interval{} - interval;
}

Interval operator+(Interval a, Interval b) {
  return checked_interval(Int128{a.months} + b.months, Int128{a.days} + b.days,
                          Int128{a.ticks} + b.ticks);
}

Interval operator-(Interval a, Interval b) {
  return checked_interval(Int128{a.months} - b.months, Int128{a.days} - b.days,
                          Int128{a.ticks} - b.ticks);
}

template <typename P>
Interval multiply_interval(Interval interval, double factor) {
  const TickFloat<P> by = factor;
  const TickFloat<P> ticks = static_cast<TickFloat<P>>(interval.ticks) * by;
  if (interval.months == 0 && interval.days == 0 && std::abs(ticks) < 0x1p62) {
    return {static_cast<int64_t>(std::rint(ticks)), 0, 0};
  }
  return interval_from_fractions<P>(interval.months * by, interval.days * by, ticks);
}

template <typename P>
Interval divide_interval(Interval interval, double divisor) {
  if (divisor == 0) throw SqlError(SqlState::DivisionByZero, "division by zero");
  const TickFloat<P> by = divisor;
  return interval_from_fractions<P>(interval.months / by, interval.days / by,
                                    static_cast<TickFloat<P>>(interval.ticks) / by);
}

template <typename P>
int64_t round_to_precision(int64_t ticks, int32_t typmod) {
  if (typmod < 0 || !is_finite_timestamp(ticks)) return ticks;
  // PostgreSQL's ties go away from its epoch. Those of nanoseconds go to the later time.
  const int64_t unit = ticks_per_last_digit<P>(typmod);
  return checked_timestamp<P>(std::is_same_v<P, Micros> ? rounded_to_multiple(ticks, unit)
                                                        : floor_div(ticks + unit / 2, unit) * unit);
}

template <typename P>
Interval with_typmod(Interval interval, int32_t typmod) {
  const IntervalTypmod modifier(typmod);
  switch (modifier.last_field()) {
    case IntervalField::Year: return {0, 0, interval.months / 12 * 12};
    case IntervalField::Month: return {0, 0, interval.months};
    case IntervalField::Day: interval.ticks = 0; break;
    case IntervalField::Hour: interval.ticks -= interval.ticks % P::per_hour; break;
    case IntervalField::Minute: interval.ticks -= interval.ticks % P::per_minute; break;
    case IntervalField::Second: break;
  }
  const int64_t unit = ticks_per_last_digit<P>(modifier.precision(P::digits));
  return checked_interval(interval.months, interval.days,
                          rounded_to_multiple(interval.ticks, unit));
}

template int64_t add_interval<Micros>(int64_t, Interval, const TimeZone*);
template int64_t subtract_interval<Micros>(int64_t, Interval, const TimeZone*);
template int64_t add_interval_saturating<Micros>(int64_t, Interval, const TimeZone*);
template int64_t subtract_interval_saturating<Micros>(int64_t, Interval, const TimeZone*);
template Interval timestamp_difference<Micros>(int64_t, int64_t);
template Interval multiply_interval<Micros>(Interval, double);
template Interval divide_interval<Micros>(Interval, double);
template int64_t round_to_precision<Micros>(int64_t, int32_t);
template Interval with_typmod<Micros>(Interval, int32_t);

template int64_t add_interval<Nanos>(int64_t, Interval, const TimeZone*);
template int64_t subtract_interval<Nanos>(int64_t, Interval, const TimeZone*);
template int64_t add_interval_saturating<Nanos>(int64_t, Interval, const TimeZone*);
template int64_t subtract_interval_saturating<Nanos>(int64_t, Interval, const TimeZone*);
template Interval timestamp_difference<Nanos>(int64_t, int64_t);
template Interval multiply_interval<Nanos>(Interval, double);
template Interval divide_interval<Nanos>(Interval, double);
template int64_t round_to_precision<Nanos>(int64_t, int32_t);
template Interval with_typmod<Nanos>(Interval, int32_t);

}  // namespace asofdb
