#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "common/settings.h"

// How people and programs spell values. Unlike the types' own input functions, these accept only
// what can be nothing else, and never throw. The text has no blanks around it.
namespace asofdb {

// In any letter case.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);
// Such as NA, #N/A, NULL and a dash.
bool is_missing_mark(std::string_view text);
// NaN and the infinities.
bool is_non_finite(std::string_view text);

enum class DecimalMark : uint8_t { Point, Comma };

struct WrittenNumber {
  enum class Kind : uint8_t { Integer, LongInteger, Decimal };

  Kind kind = Kind::Integer;
  // Whether it is more likely a name than an amount, as 00501, 12345E10 and 192.168.100.200 are.
  bool is_code = false;
  // Outlives the text.
  std::string_view currency;
};

// Sets `plain` to the number as SQL spells it.
std::optional<WrittenNumber> read_number(std::string_view text, DecimalMark mark,
                                         std::string& plain);

struct TimeOfDay {
  int64_t micros = 0;
  // What follows the sixth digit of the fraction, and whether anything does, even zeros.
  int32_t nanos = 0;
  bool has_nanos = false;
};

struct DateTime {
  // From 2000-01-01.
  int32_t days = 0;
  std::optional<TimeOfDay> time;
  std::optional<int32_t> seconds_east;
  // Whether another order of day, month and year might have given another date.
  bool depends_on_order = false;
};

std::optional<TimeOfDay> read_time_of_day(std::string_view text);
std::optional<DateTime> read_date_time(std::string_view text, DateOrder order);
// As PostgreSQL and Python print them: "26:00:00", "1 mon 2 days", "1 day, 0:00:01.5".
bool is_duration(std::string_view text);
// The digits of a second's fraction, in any spelling that SQL reads.
std::string_view second_fraction(std::string_view text);

}  // namespace asofdb
