#include <cmath>

#include "common/types/ascii.h"
#include "common/types/datetime/datetime_text.h"
#include "functions/datetime/datetime_groups.h"
#include "functions/datetime/text_memo.h"
#include "functions/datetime/zones.h"

// make_date and its kin, and to_timestamp of a number.
namespace asofdb {
namespace {

int32_t make_date(int32_t year, int32_t month, int32_t day) {
  const int64_t astronomical = year < 0 ? year + 1 : year;
  if (year == 0 || month < 1 || month > 12 || day < 1 || day > days_in_month(astronomical, month)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "date field value out of range: {}-{:02}-{:02}",
                   year, month, day);
  }
  return checked_date(days_from_civil(astronomical, month, day));
}

int64_t make_time(int32_t hour, int32_t minute, double seconds) {
  const double micros = std::rint(seconds * micros_per_second);
  const bool fields_fit = hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && micros >= 0 &&
                          micros <= micros_per_minute;
  if (fields_fit) {
    const int64_t time =
        hour * micros_per_hour + minute * micros_per_minute + static_cast<int64_t>(micros);
    if (time <= micros_per_day) return time;
  }
  throw SqlError(SqlState::DatetimeFieldOverflow, "time field value out of range: {}:{:02}:{:02g}",
                 hour, minute, seconds);
}

int64_t make_timestamp(const ScalarCall& call, int32_t year, int32_t month, int32_t day,
                       int32_t hour, int32_t minute, double seconds) {
  const Int128 midnight = Int128{make_date(year, month, day)} * micros_per_day;
  const int64_t local = checked_timestamp(midnight + make_time(hour, minute, seconds));
  const bool in_session_zone = call.result.is(TypeId::TimestampTz) && call.args.size() == 6;
  return in_session_zone ? instant_in_zone(local, session_zone(call)) : local;
}

// Here, unlike in AT TIME ZONE, "+02" is east.
TimeZonePtr zone_for_make_timestamptz(std::string_view name) {
  if (!name.empty() && ascii::is_digit(name[0])) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "invalid input syntax for type numeric time zone: \"{}\"", name)
        .with_hint("Numeric time zones must have \"-\" or \"+\" as first character.");
  }
  if (!name.starts_with('+') && !name.starts_with('-')) return time_zone_for_conversion(name);
  try {
    const int64_t epoch = parse_timestamptz("2000-01-01 00:00" + std::string(name), Settings());
    return std::make_shared<const TimeZone>("", -epoch / micros_per_second, "");
  } catch (const SqlError&) {
    throw SqlError(SqlState::InvalidParameterValue, "time zone \"{}\" not recognized", name);
  }
}

Vector make_timestamptz_in_zone(const ScalarCall& call) {
  TextMemo<TimeZonePtr> zones;
  return map_rows(call, [&](int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute,
                            double seconds, std::string_view zone) {
    const int64_t local = make_timestamp(call, year, month, day, hour, minute, seconds);
    return instant_in_zone(local, *zones.get(zone, zone_for_make_timestamptz));
  });
}

Interval make_interval(int32_t years, int32_t months, int32_t weeks, int32_t days, int32_t hours,
                       int32_t minutes, double seconds) {
  const double micros = std::rint(seconds * micros_per_second);
  if (!(std::abs(micros) < 0x1p63)) throw_interval_out_of_range();
  return checked_interval(
      Int128{years} * 12 + months, Int128{weeks} * 7 + days,
      Int128{hours} * micros_per_hour + minutes * micros_per_minute + static_cast<int64_t>(micros));
}

int64_t from_unix_seconds(double seconds) {
  if (std::isnan(seconds))
    throw SqlError(SqlState::DatetimeFieldOverflow, "timestamp cannot be NaN");
  if (std::isinf(seconds)) return seconds < 0 ? timestamp_minus_infinity : timestamp_infinity;
  const double micros =
      std::rint((seconds + unix_epoch_days * seconds_per_day) * micros_per_second);
  if (std::abs(micros) >= 0x1p63 || !is_timestamp_in_range(static_cast<int64_t>(micros))) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "timestamp out of range: \"{:g}\"", seconds);
  }
  return static_cast<int64_t>(micros);
}

}  // namespace

void register_datetime_constructors(FunctionRegistry& registry) {
  constexpr TypeId int4 = TypeId::Int4;
  constexpr TypeId float8 = TypeId::Float8;
  registry.add_scalar("make_date", {{int4, int4, int4}, TypeId::Date}, make_date)
      .with_names({"year", "month", "day"});
  registry.add_scalar("make_time", {{int4, int4, float8}, TypeId::Time}, make_time)
      .with_names({"hour", "min", "sec"});

  Signature fields{.params = {int4, int4, int4, int4, int4, float8},
                   .result = TypeId::Timestamp,
                   .names = {"year", "month", "mday", "hour", "min", "sec"}};
  registry.add_scalar("make_timestamp", fields, make_timestamp);
  fields.result = TypeId::TimestampTz;
  registry.add_scalar("make_timestamptz", fields, make_timestamp).stable();
  fields.params.emplace_back(TypeId::Text);
  fields.names.emplace_back("timezone");
  registry.add_kernel("make_timestamptz", fields, make_timestamptz_in_zone);

  const Value zero = Value::int4(0);
  registry.add_scalar("make_interval", make_interval)
      .with_names({"years", "months", "weeks", "days", "hours", "mins", "secs"})
      .with_defaults({zero, zero, zero, zero, zero, zero, Value::float8(0)});
  registry.add_scalar("to_timestamp", {{float8}, TypeId::TimestampTz}, from_unix_seconds);
}

}  // namespace asofdb
