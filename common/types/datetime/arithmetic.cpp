#include "common/types/datetime/arithmetic.h"

#include <algorithm>
#include <cmath>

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

  void add(Interval interval, int64_t sign) {
    if (interval.months != 0) add_months(sign * interval.months);
    const int64_t days = sign * interval.days;
    if (days != 0 && zone && !zone->has_fixed_offset() && !left_range) {
      move_day([days](int64_t day) { return day + days; });
    } else {
      micros += Int128{days} * micros_per_day;
    }
    micros += Int128{sign} * interval.micros;
  }
};

int64_t shift_checked(int64_t timestamp, Interval interval, int sign, const TimeZone* zone) {
  if (!is_finite_timestamp(timestamp)) return timestamp;
  MovingTimestamp moving{timestamp, zone};
  moving.add(interval, sign);
  if (moving.left_range) throw_timestamp_out_of_range();
  return checked_timestamp(moving.micros);
}

int64_t saturated_timestamp(Int128 micros) {
  if (is_timestamp_in_range(micros)) return static_cast<int64_t>(micros);
  return micros < 0 ? timestamp_minus_infinity + 1 : timestamp_infinity - 1;
}

int64_t shift_saturating(int64_t timestamp, Interval interval, int sign, const TimeZone* zone) {
  // Infinities and bounds that are already saturated stay as they are.
  if (!is_timestamp_in_range(timestamp)) return timestamp;
  MovingTimestamp moving{timestamp, zone};
  moving.add(interval, sign);
  return saturated_timestamp(moving.micros);
}

int64_t infinity_like(int32_t date) {
  return date < 0 ? timestamp_minus_infinity : timestamp_infinity;
}

double round_to_six_places(double value) {
  return std::rint(value * 1e6) / 1e6;
}

Interval interval_from_fractions(double months, double days, double micros) {
  const auto fits = [](double value, double limit) { return value >= -limit && value < limit; };
  if (!fits(months, 0x1p31) || !fits(days, 0x1p31)) throw_interval_out_of_range();
  // Rounding keeps a float's error from turning a whole day into 23:59:59.999999.
  const double month_days =
      round_to_six_places((months - std::trunc(months)) * days_per_interval_month);
  double seconds = round_to_six_places(
      (days - std::trunc(days) + month_days - std::trunc(month_days)) * seconds_per_day);
  const double carried_days = std::trunc(seconds / seconds_per_day);
  seconds -= carried_days * seconds_per_day;
  const double time = std::rint(micros + seconds * micros_per_second);
  if (!fits(time, 0x1p63)) throw_interval_out_of_range();
  return checked_interval(
      static_cast<int64_t>(months),
      static_cast<int64_t>(std::trunc(days) + std::trunc(month_days) + carried_days),
      static_cast<int64_t>(time));
}

Int128 round_micros(Int128 micros, int precision) {
  int64_t unit = 1;
  for (int digit = precision; digit < 6; ++digit) unit *= 10;
  return (micros + (micros < 0 ? -unit / 2 : unit / 2)) / unit * unit;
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

Interval checked_interval(Int128 months, Int128 days, Int128 micros) {
  const Interval result{static_cast<int64_t>(micros), static_cast<int32_t>(days),
                        static_cast<int32_t>(months)};
  if (result.micros != micros || result.days != days || result.months != months) {
    throw_interval_out_of_range();
  }
  return result;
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
  return saturated_timestamp(Int128{date} * micros_per_day);
}

int32_t timestamp_to_date(int64_t timestamp, const TimeZone* zone) {
  if (!is_finite_timestamp(timestamp)) return timestamp < 0 ? date_minus_infinity : date_infinity;
  return checked_date(floor_div(zone ? zone->to_local(timestamp) : timestamp, micros_per_day));
}

int64_t add_interval(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_checked(timestamp, interval, 1, zone);
}

int64_t subtract_interval(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_checked(timestamp, interval, -1, zone);
}

int64_t add_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_saturating(timestamp, interval, 1, zone);
}

int64_t subtract_interval_saturating(int64_t timestamp, Interval interval, const TimeZone* zone) {
  return shift_saturating(timestamp, interval, -1, zone);
}

Interval timestamp_difference(int64_t a, int64_t b) {
  if (!is_finite_timestamp(a) || !is_finite_timestamp(b)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "cannot subtract infinite timestamps");
  }
  int64_t micros = 0;
  if (__builtin_sub_overflow(a, b, &micros)) throw_interval_out_of_range();
  return {micros % micros_per_day, static_cast<int32_t>(micros / micros_per_day), 0};
}

Interval operator-(Interval interval) {
  return Interval{} - interval;
}

Interval operator+(Interval a, Interval b) {
  return checked_interval(Int128{a.months} + b.months, Int128{a.days} + b.days,
                          Int128{a.micros} + b.micros);
}

Interval operator-(Interval a, Interval b) {
  return checked_interval(Int128{a.months} - b.months, Int128{a.days} - b.days,
                          Int128{a.micros} - b.micros);
}

Interval operator*(Interval interval, double factor) {
  const double micros = static_cast<double>(interval.micros) * factor;
  if (interval.months == 0 && interval.days == 0 && std::abs(micros) < 0x1p63) {
    return {static_cast<int64_t>(std::rint(micros)), 0, 0};
  }
  return interval_from_fractions(interval.months * factor, interval.days * factor, micros);
}

Interval operator/(Interval interval, double divisor) {
  if (divisor == 0) throw SqlError(SqlState::DivisionByZero, "division by zero");
  return interval_from_fractions(interval.months / divisor, interval.days / divisor,
                                 static_cast<double>(interval.micros) / divisor);
}

int64_t round_to_precision(int64_t micros, int32_t typmod) {
  if (typmod < 0 || !is_finite_timestamp(micros)) return micros;
  return checked_timestamp(round_micros(micros, typmod));
}

Interval with_typmod(Interval interval, int32_t typmod) {
  const IntervalTypmod modifier(typmod);
  switch (modifier.last_field()) {
    case IntervalField::Year: return {0, 0, interval.months / 12 * 12};
    case IntervalField::Month: return {0, 0, interval.months};
    case IntervalField::Day: interval.micros = 0; break;
    case IntervalField::Hour: interval.micros -= interval.micros % micros_per_hour; break;
    case IntervalField::Minute: interval.micros -= interval.micros % micros_per_minute; break;
    case IntervalField::Second: break;
  }
  return checked_interval(interval.months, interval.days,
                          round_micros(interval.micros, modifier.precision()));
}

}  // namespace asofdb
