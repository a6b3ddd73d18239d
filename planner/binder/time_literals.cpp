#include "planner/binder/time_literals.h"

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/types/datetime/precision.h"
#include "common/types/datetime/time_unit.h"
#include "common/types/datetime/time_zone.h"
#include "common/types/text_form.h"

namespace asofdb {
namespace {

// Between them these differ in everything that the reading of a time depends on.
const std::array<Settings, 3>& contrasting_settings() {
  static const std::array<Settings, 3> settings = {
      Settings{.date_order = DateOrder::Mdy, .transaction_start = 0},
      Settings{.time_zone = find_time_zone("UTC+1"),
               .date_order = DateOrder::Dmy,
               .interval_style = IntervalStyle::SqlStandard,
               .transaction_start = 2 * micros_per_day + micros_per_minute},
      Settings{.date_order = DateOrder::Ymd, .transaction_start = 0}};
  return settings;
}

bool always_reads_as(const std::string& text, const Value& value) {
  try {
    return std::ranges::all_of(contrasting_settings(), [&](const Settings& settings) {
      return parse_value(text, value.type(), settings) == value;
    });
  } catch (const SqlError&) {
    return false;
  }
}

// A plain interval literal has nanoseconds only if it names them.
std::string literal_text(const Value& value, const TimeZonePtr& zone, bool names_nanoseconds) {
  if (!names_nanoseconds || !value.type().is_interval())
    return print_value(value, {.time_zone = zone});
  auto interval = value.as<Interval>();
  const int64_t nanos = value.type().has_nanoseconds() ? interval.ticks % Nanos::per_micro : 0;
  interval.ticks -= nanos;
  return fmt::format("{} {:+} ns", print_value(Value::of(value.type(), interval), {}), nanos);
}

}  // namespace

std::string fixed_time_literal(const std::string& written, std::span<const Value> values,
                               const Settings& settings) {
  const auto will_do = [&](const std::string& text) {
    return std::ranges::all_of(values,
                               [&](const Value& value) { return always_reads_as(text, value); });
  };
  if (will_do(written)) return written;
  // The session's zone keeps the time as it was written, but input refuses offsets past 15 hours.
  for (const TimeZonePtr& zone : {settings.time_zone, utc_time_zone()}) {
    for (const Value& value : values) {
      std::string printed = literal_text(value, zone, mentions_nanoseconds(written));
      if (will_do(printed)) return printed;
    }
  }
  throw unsupported(fmt::format("storing \"{}\" as a time of several types", written))
      .with_hint("Cast the literal to one type.");
}

}  // namespace asofdb
