#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace asofdb {

enum class TimeUnit : uint8_t {
  // Lengths of time, shortest first.
  Nanosecond,
  Microsecond,
  Millisecond,
  Second,
  Minute,
  Hour,
  Day,
  Week,
  Month,
  Quarter,
  Year,
  Decade,
  Century,
  Millennium,
  // Fields that only extract knows.
  DayOfWeek,
  IsoDayOfWeek,
  DayOfYear,
  IsoYear,
  Julian,
  Epoch,
  Zone,
  ZoneHour,
  ZoneMinute,
};

// By any of its spellings, in any case.
std::optional<TimeUnit> find_time_unit(std::string_view name);

// Whether a word of the text is a spelling of Nanosecond.
bool mentions_nanoseconds(std::string_view text);

// For Microsecond to Week, with a day as 24 hours.
int64_t micros_per_unit(TimeUnit unit);
// For Month to Millennium.
int months_per_unit(TimeUnit unit);

}  // namespace asofdb
