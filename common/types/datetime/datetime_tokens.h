#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/type.h"

// What the readers of dates, times and intervals share.
namespace asofdb {

// The text being read, for its errors.
struct DateTimeInput {
  std::string_view text;
  TypeId type;  // in microseconds
  bool keeps_nanoseconds = false;

  [[noreturn]] void fail_syntax() const;
  // `may_be_misordered` adds a hint about DateStyle.
  [[noreturn]] void fail_field_range(bool may_be_misordered = false) const;
};

struct DateTimeToken {
  enum class Kind : uint8_t {
    Number,  // 12, 12.5 or .5
    Date,    // 2001-02-03, 3/feb/2001, 1-2; also a zone's name with punctuation
    Clock,   // 04:05:06.7
    Signed,  // +02, -04:05, -1.5
    Word,    // letters, perhaps after a sign
  };
  Kind kind;
  std::string text;  // in lower case
};

// Drops the blanks and punctuation between tokens.
std::vector<DateTimeToken> tokenize_datetime(const DateTimeInput& input);

// From 1, for a month's name or its abbreviation in lower case.
std::optional<int> find_month(std::string_view word);

// The value of a point and digits, or zero for no text at all.
double read_fraction(std::string_view text, const DateTimeInput& input);

struct ClockReading {
  int64_t hours = 0;
  int64_t micros = 0;  // past the hour, rounded
  int32_t nanos = 0;   // what that rounding left over, of either sign
};

// h:m, h:m:s[.f] or m:s.f. With `minutes_first`, two numbers are minutes and seconds.
ClockReading read_clock(std::string_view text, bool minutes_first, const DateTimeInput& input);

}  // namespace asofdb
