#pragma once

#include <cstdint>
#include <limits>

#include "common/type.h"

// The proleptic Gregorian calendar. Days and microseconds count from 2000-01-01, and years are
// astronomical: 0 is 1 BC.
namespace asofdb {

constexpr int64_t micros_per_second = 1'000'000;
constexpr int64_t micros_per_minute = 60 * micros_per_second;
constexpr int64_t micros_per_hour = 60 * micros_per_minute;
constexpr int64_t micros_per_day = 24 * micros_per_hour;
constexpr int64_t seconds_per_day = 86'400;
constexpr int days_per_interval_month = 30;

constexpr int32_t date_infinity = std::numeric_limits<int32_t>::max();
constexpr int32_t date_minus_infinity = std::numeric_limits<int32_t>::min();
constexpr int64_t timestamp_infinity = std::numeric_limits<int64_t>::max();
constexpr int64_t timestamp_minus_infinity = std::numeric_limits<int64_t>::min();

constexpr bool is_finite_date(int32_t date) {
  return date != date_infinity && date != date_minus_infinity;
}
constexpr bool is_finite_timestamp(int64_t timestamp) {
  return timestamp != timestamp_infinity && timestamp != timestamp_minus_infinity;
}

// For a positive divisor.
constexpr int64_t floor_div(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}
constexpr int64_t floor_mod(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

struct CivilDate {
  int32_t year;
  int32_t month;  // from 1
  int32_t day;    // from 1
};

constexpr bool is_leap_year(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}
constexpr int days_in_month(int64_t year, int month) {
  if (month == 2) return is_leap_year(year) ? 29 : 28;
  return 30 + ((month + month / 8) & 1);
}

// Both conversions count years from March, so that the leap day comes last, in cycles of 400.
constexpr int64_t days_per_400_years = 146'097;
constexpr int64_t days_to_first_march = 60;

constexpr int64_t days_from_civil(int64_t year, int month, int day) {
  const int64_t march_year = year - 2000 - (month <= 2 ? 1 : 0);
  const int64_t in_cycle = floor_mod(march_year, 400);
  const int day_of_year = (153 * (month + (month > 2 ? -3 : 9)) + 2) / 5 + day - 1;
  return floor_div(march_year, 400) * days_per_400_years + in_cycle * 365 + in_cycle / 4 -
         in_cycle / 100 + day_of_year + days_to_first_march;
}

constexpr CivilDate civil_from_days(int64_t days) {
  const int64_t cycle = floor_div(days - days_to_first_march, days_per_400_years);
  const auto day = static_cast<uint32_t>(days - days_to_first_march - cycle * days_per_400_years);
  const uint32_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
  const uint32_t day_of_year = day - (365 * year + year / 4 - year / 100);
  const uint32_t month = (5 * day_of_year + 2) / 153;
  return {static_cast<int32_t>(2000 + cycle * 400 + year + (month >= 10 ? 1 : 0)),
          static_cast<int32_t>(month < 10 ? month + 3 : month - 9),
          static_cast<int32_t>(day_of_year - (153 * month + 2) / 5 + 1)};
}

constexpr int64_t unix_epoch_days = days_from_civil(1970, 1, 1);
constexpr int64_t unix_epoch_micros = unix_epoch_days * micros_per_day;
constexpr int64_t julian_epoch_days = days_from_civil(-4713, 11, 24);

// PostgreSQL's ranges, which leave room to add a day or a zone's offset without overflow.
constexpr bool is_date_in_range(int64_t days) {
  constexpr int64_t end = days_from_civil(5'874'898, 1, 1);
  return days >= julian_epoch_days && days < end;
}
constexpr bool is_timestamp_in_range(Int128 micros) {
  constexpr int64_t end = days_from_civil(294'277, 1, 1) * micros_per_day;
  return micros >= julian_epoch_days * micros_per_day && micros < end;
}

// Sunday is 0.
constexpr int day_of_week(int64_t days) {
  return static_cast<int>(floor_mod(days + 6, 7));
}
constexpr int64_t monday_of_week(int64_t days) {
  return days - floor_mod(days + 5, 7);
}
// The Monday of ISO week 1.
constexpr int64_t iso_year_start(int64_t year) {
  return monday_of_week(days_from_civil(year, 1, 4));
}

struct IsoWeek {
  int32_t year;
  int32_t week;
};

constexpr IsoWeek iso_week(int64_t days) {
  const int32_t year = civil_from_days(monday_of_week(days) + 3).year;
  return {year, static_cast<int32_t>((days - iso_year_start(year)) / 7 + 1)};
}

}  // namespace asofdb
