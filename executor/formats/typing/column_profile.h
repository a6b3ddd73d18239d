#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "executor/formats/typing/typing_options.h"

namespace asofdb {

// Counts, for one column, how many of the values seen can be parsed under each *reading*: a
// candidate type together with its spelling, such as a decimal mark or an order of dates.
struct ColumnProfile {
  // What the file itself says of a value. CSV says nothing.
  enum class Form : uint8_t { Field, JsonLiteral, JsonString };
  // Where the current value is, for the context of an error.
  using Place = std::function<std::string()>;

  struct Example {
    std::string value;
    std::string place;
  };
  struct Numbers {
    uint64_t count = 0;
    bool has_decimals = false;
    bool has_long_integers = false;
    bool fits_float8 = true;
  };
  struct Dates {
    void step_to(int32_t day);

    uint64_t count = 0;
    // The sum of the distances in days from each date to the next.
    uint64_t travel = 0;
    std::optional<int32_t> first;
    std::optional<int32_t> last;
  };

  // The value is not missing, and has no blanks around it.
  void add(std::string_view value, Form form, const Place& place);
  // Whether a value of this many bytes is worth adding. One that is longer than all before it may
  // bring a zone, a time of day or more digits.
  bool wants(size_t size) const { return !is_settled || size > longest; }
  // An empty profile for rows that follow these, which wants the same values and keeps the same
  // examples.
  ColumnProfile sequel() const;
  void append(const ColumnProfile& sequel);
  // Called between chunks. Past the sample, only a column that is in doubt wants every value.
  void review(const TypingOptions& options, bool is_past_sample);
  // Whether a reading that suits `count` values is the column's, and the rest are strays.
  bool prevails(uint64_t count) const;

  bool is_settled = false;
  size_t longest = 0;
  uint64_t values = 0;
  bool has_only_json_strings = true;
  bool has_nested_json = false;
  uint64_t booleans = 0;
  uint64_t non_finite = 0;
  std::array<Numbers, 2> numbers;  // by DecimalMark
  std::string_view currency;
  std::array<Dates, 3> dates;  // by DateOrder
  uint64_t times_of_day = 0;
  uint64_t durations = 0;
  bool has_times = false;
  bool has_zones = false;
  bool has_nanos = false;
  // The values that nothing suits: those with digits, those that look like amounts or times, the
  // first, and how often that recurs.
  uint64_t codes = 0;
  uint64_t measures = 0;
  std::optional<Example> stray;
  uint64_t stray_count = 0;
  // The first that two readings take differently.
  std::optional<Example> doubtful_number;
  std::optional<Example> doubtful_date;

 private:
  bool add_plain_number(std::string_view value);
  bool add_number(std::string_view value, Form form, const Place& place);
  bool add_date(std::string_view value, const Place& place);
  bool add_time(std::string_view value);
  void add_stray(std::string_view value, const Place& place);
};

}  // namespace asofdb
