#include "common/types/datetime/datetime_tokens.h"

#include <cctype>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"

namespace asofdb {
namespace {

using TokenKind = DateTimeToken::Kind;

constexpr size_t max_datetime_tokens = 25;

bool starts_with_any(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text[0]) != std::string_view::npos;
}

bool starts_with_digit(std::string_view text) {
  return !text.empty() && ascii::is_digit(text[0]);
}

void skip_run(std::string_view& text, bool (*is_member)(char), std::string_view others) {
  ascii::take_while(
      text, [&](char c) { return is_member(c) || others.find(c) != std::string_view::npos; });
}

TokenKind scan_from_digit(std::string_view& rest) {
  ascii::take_digits(rest);
  if (rest.starts_with(':')) {
    skip_run(rest, ascii::is_digit, ":.");
    return TokenKind::Clock;
  }
  if (!starts_with_any(rest, "-/.")) return TokenKind::Number;
  const std::string_view separator = rest.substr(0, 1);
  rest.remove_prefix(1);
  if (ascii::take_digits(rest).empty()) {
    skip_run(rest, ascii::is_alphanumeric, separator);
  } else if (rest.starts_with(separator)) {
    skip_run(rest, ascii::is_digit, separator);
  } else if (separator == ".") {
    return TokenKind::Number;
  }
  return TokenKind::Date;
}

TokenKind scan_from_letter(std::string_view& rest, TypeId type) {
  const std::string word = ascii::lowered(ascii::take_while(rest, ascii::is_letter));
  if (type == TypeId::Interval) return TokenKind::Word;
  // A word runs on into "utc+3" or "est5edt", but not into the number after the T of ISO 8601.
  const bool stands_alone = word == "t" || word == "j" || word == "jd" || word == "julian" ||
                            word == "am" || word == "pm" || find_month(word);
  const bool runs_on = starts_with_any(rest, "-/.") ||
                       (!stands_alone && (rest.starts_with('+') || starts_with_digit(rest)));
  if (!runs_on) return TokenKind::Word;
  skip_run(rest, ascii::is_alphanumeric, "+-/_.:");
  return TokenKind::Date;
}

TokenKind scan_after_sign(std::string_view& rest, const DateTimeInput& input) {
  if (starts_with_digit(rest)) {
    skip_run(rest, ascii::is_digit, ":.-");
    return TokenKind::Signed;
  }
  if (ascii::take_while(rest, ascii::is_letter).empty()) input.fail_syntax();
  return TokenKind::Word;
}

}  // namespace

void DateTimeInput::fail_syntax() const {
  const Type named(type);
  throw SqlError(SqlState::InvalidDatetimeFormat, "invalid input syntax for type {}: \"{}\"",
                 type == TypeId::TimestampTz ? named.sql_name() : named.name(), text);
}

void DateTimeInput::fail_field_range(bool may_be_misordered) const {
  if (type == TypeId::Interval) {
    throw SqlError(SqlState::IntervalFieldOverflow, "interval field value out of range: \"{}\"",
                   text);
  }
  throw SqlError(SqlState::DatetimeFieldOverflow, "date/time field value out of range: \"{}\"",
                 text)
      .with_hint(may_be_misordered ? "Perhaps you need a different \"datestyle\" setting." : "");
}

std::vector<DateTimeToken> tokenize_datetime(const DateTimeInput& input) {
  std::vector<DateTimeToken> tokens;
  std::string_view rest = input.text;
  while (!rest.empty()) {
    const char first = rest[0];
    std::string_view start = rest;
    DateTimeToken token{TokenKind::Number, {}};
    if (ascii::is_digit(first)) {
      token.kind = scan_from_digit(rest);
    } else if (ascii::is_letter(first)) {
      token.kind = scan_from_letter(rest, input.type);
    } else if (ascii::take(rest, '.')) {
      ascii::take_digits(rest);
    } else if (ascii::take(rest, '+') || ascii::take(rest, '-')) {
      token.text = first;
      ascii::take_while(rest, ascii::is_space);
      start = rest;
      token.kind = scan_after_sign(rest, input);
    } else {
      if (!ascii::is_space(first) && !std::ispunct(static_cast<uint8_t>(first)))
        input.fail_syntax();
      rest.remove_prefix(1);
      continue;
    }
    if (tokens.size() == max_datetime_tokens) input.fail_syntax();
    token.text += ascii::lowered(start.substr(0, start.size() - rest.size()));
    tokens.push_back(std::move(token));
  }
  return tokens;
}

std::optional<int> find_month(std::string_view word) {
  if (word == "sept") return 9;
  for (int month = 1; month <= 12; ++month) {
    const std::string_view name = month_names[month - 1];
    if (ascii::equal_ignoring_case(word, word.size() == 3 ? name.substr(0, 3) : name)) return month;
  }
  return std::nullopt;
}

double read_fraction(std::string_view text, const DateTimeInput& input) {
  if (text.empty()) return 0;
  std::string_view rest = text;
  if (!ascii::take(rest, '.')) input.fail_syntax();
  ascii::take_digits(rest);
  if (!rest.empty()) input.fail_syntax();
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

ClockReading read_clock(std::string_view text, bool minutes_first, const DateTimeInput& input) {
  constexpr int64_t too_many_hours = 1'000'000'000'000;
  int64_t parts[3] = {};
  int count = 0;
  do {
    parts[count++] = ascii::saturated_number(ascii::take_digits(text), too_many_hours);
  } while (count < 3 && ascii::take(text, ':'));
  if (count < 2) input.fail_syntax();
  const double fraction = read_fraction(text, input);
  if (count == 2 && (minutes_first || !text.empty())) std::rotate(parts, parts + 2, parts + 3);
  const auto [hours, minutes, seconds] = parts;
  if (minutes > 59 || seconds > 60) input.fail_field_range();
  const int64_t micros = std::llrint(fraction * micros_per_second);
  return {
      hours, minutes * micros_per_minute + seconds * micros_per_second + micros,
      static_cast<int32_t>(std::llrint(fraction * Nanos::per_second) - micros * Nanos::per_micro)};
}

}  // namespace asofdb
