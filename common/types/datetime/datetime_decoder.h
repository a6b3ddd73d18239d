#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/settings.h"
#include "common/types/datetime/datetime_tokens.h"

namespace asofdb {

// A date and time as written, whose fields are valid but which may be out of any type's range.
struct DateTimeReading {
  int infinity = 0;  // or its sign
  int64_t days = 0;
  int64_t time = 0;               // up to 24:00:00, rounded to microseconds
  int32_t nanos = 0;              // what that rounding left over, of either sign
  std::optional<int32_t> offset;  // seconds east, if a zone was given
};

// Works out what each token of a free-form date or time means, from its form and what came before.
DateTimeReading decode_datetime(const DateTimeInput& input, const Settings& settings);

// Whether the text has a word, such as "now", that takes its value from the clock.
bool mentions_the_clock(std::string_view text);

}  // namespace asofdb
