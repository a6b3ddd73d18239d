#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/settings.h"

// How people and spreadsheets spell values. Unlike the types' own input functions, these accept
// only what can be nothing else, and never throw. The text has no blanks around it.
namespace asofdb {

enum class DecimalMark : uint8_t { Point, Comma };

// Such as NA, #N/A and NULL.
bool is_null_word(std::string_view text);
bool is_boolean_word(std::string_view text);

// In order of generality.
enum class NumberKind : uint8_t { Integer, LongInteger, Float };

// Sets `plain` to the number as SQL spells it, without separators of thousands. A zero before
// other digits makes a code, not a number.
std::optional<NumberKind> read_number(std::string_view text, DecimalMark mark, std::string& plain);

struct TimeOfDay {
  int64_t micros = 0;
  // What follows the sixth digit of the fraction.
  int32_t nanos = 0;
  std::optional<int32_t> seconds_east;
};

struct DateTime {
  // From 2000-01-01.
  int32_t days = 0;
  std::optional<TimeOfDay> time;
  // Whether another order of day, month and year might have given another date.
  bool depends_on_order = false;
};

std::optional<TimeOfDay> read_time_of_day(std::string_view text);
std::optional<DateTime> read_date_time(std::string_view text, DateOrder order);

// Whether the text is a number, date, time or boolean in any of these spellings.
bool is_typed_value(std::string_view text);

}  // namespace asofdb
