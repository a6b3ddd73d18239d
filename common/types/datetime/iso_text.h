#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"

// The ISO spellings of bulk loads, read quickly. What these refuse may yet be valid in another way.
namespace asofdb::iso {

struct Time {
  int32_t seconds = 0;
  int32_t nanos = 0;
  size_t fraction_digits = 0;
};

struct DateTime {
  int32_t days = 0;
  bool has_time = false;
  Time time;
  std::optional<int32_t> seconds_east;
};

// More than any field allows if the two characters are not digits.
inline unsigned digit_pair(const char* text) {
  const unsigned tens = static_cast<uint8_t>(text[0] - '0');
  const unsigned ones = static_cast<uint8_t>(text[1] - '0');
  return tens > 9 || ones > 9 ? 10'000 : tens * 10 + ones;
}

// yyyy-mm-dd
inline bool take_date(std::string_view& text, int32_t& days) {
  if (text.size() < 10 || text[4] != '-' || text[7] != '-') return false;
  const unsigned year = digit_pair(&text[0]) * 100 + digit_pair(&text[2]);
  const auto month = static_cast<int>(digit_pair(&text[5]));
  const auto day = static_cast<int>(digit_pair(&text[8]));
  if (year < 1 || year > 9999 || month < 1 || month > 12) return false;
  if (day < 1 || day > days_in_month(year, month)) return false;
  days = static_cast<int32_t>(days_from_civil(year, month, day));
  text.remove_prefix(10);
  return true;
}

// hh:mm:ss[.fffffffff]
inline bool take_time(std::string_view& text, Time& time) {
  if (text.size() < 8 || text[2] != ':' || text[5] != ':') return false;
  const unsigned hours = digit_pair(&text[0]);
  const unsigned minutes = digit_pair(&text[3]);
  const unsigned seconds = digit_pair(&text[6]);
  if (hours > 23 || minutes > 59 || seconds > 59) return false;
  time.seconds = static_cast<int32_t>(hours * 3600 + minutes * 60 + seconds);
  text.remove_prefix(8);
  if (!ascii::take(text, '.')) return true;

  static constexpr int nanos_per_digit[] = {0,      100'000'000, 10'000'000, 1'000'000, 100'000,
                                            10'000, 1000,        100,        10,        1};
  const std::string_view digits = ascii::take_digits(text);
  if (digits.size() >= std::size(nanos_per_digit)) return false;
  int nanos = 0;
  for (char c : digits) nanos = nanos * 10 + (c - '0');
  time.nanos = nanos * nanos_per_digit[digits.size()];
  time.fraction_digits = digits.size();
  return true;
}

// Z, +hh or +hh:mm
inline bool read_offset(std::string_view text, std::optional<int32_t>& seconds_east) {
  if (text == "Z") {
    seconds_east = 0;
    return true;
  }
  const bool has_minutes = text.size() == 6 && text[3] == ':';
  if ((text.size() != 3 && !has_minutes) || (text[0] != '+' && text[0] != '-')) return false;
  const unsigned hours = digit_pair(&text[1]);
  const unsigned minutes = has_minutes ? digit_pair(&text[4]) : 0;
  seconds_east = static_cast<int32_t>(hours * 3600 + minutes * 60) * (text[0] == '-' ? -1 : 1);
  return hours <= 15 && minutes <= 59;
}

inline bool read_date_time(std::string_view text, DateTime& value) {
  if (!take_date(text, value.days)) return false;
  if (text.empty()) return true;
  value.has_time = ascii::take(text, ' ') || ascii::take(text, 'T');
  return value.has_time && take_time(text, value.time) &&
         (text.empty() || read_offset(text, value.seconds_east));
}

}  // namespace asofdb::iso
