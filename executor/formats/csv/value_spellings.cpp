#include "executor/formats/csv/value_spellings.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"

namespace asofdb {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(
      words, [&](std::string_view word) { return ascii::equal_ignoring_case(text, word); });
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_group_separator(std::string_view& text, DecimalMark mark) {
  const bool is_point = mark == DecimalMark::Point;
  return ascii::take(text, is_point ? ',' : '.') || ascii::take(text, is_point ? '\'' : ' ') ||
         take_prefix(text, "\u00a0") || take_prefix(text, "\u202f");
}

bool take_whole_part(std::string_view& text, DecimalMark mark, std::string& plain) {
  const std::string_view first = ascii::take_digits(text);
  plain += first;
  const bool may_have_groups = !first.empty() && first.size() <= 3 && first[0] != '0';
  while (may_have_groups && !text.empty() && take_group_separator(text, mark)) {
    const std::string_view group = ascii::take_digits(text);
    if (group.size() != 3) return false;
    plain += group;
  }
  return first.size() < 2 || first[0] != '0';
}

bool is_exponent(std::string_view text) {
  if (!ascii::take(text, 'e') && !ascii::take(text, 'E')) return false;
  ascii::take_sign(text);
  const std::string_view digits = ascii::take_digits(text);
  return text.empty() && !digits.empty() && ascii::saturated_number(digits) <= 324;
}

NumberKind integer_kind(std::string_view plain, size_t digits) {
  int64_t value = 0;
  const bool fits = digits <= max_int64_numeric_digits ||
                    std::from_chars(plain.begin(), plain.end(), value).ec == std::errc();
  return fits ? NumberKind::Integer : NumberKind::LongInteger;
}

// A number of `least` to `most` digits, or -1.
int take_number(std::string_view& text, size_t least, size_t most) {
  const std::string_view digits = ascii::take_digits(text);
  if (digits.size() < least || digits.size() > most) return -1;
  return static_cast<int>(ascii::saturated_number(digits));
}

std::optional<int32_t> read_zone_offset(std::string_view text) {
  if (is_one_of(text, {"z", "utc", "gmt"})) return 0;
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const bool is_west = ascii::take_sign(text);
  int hours_and_minutes = 0;
  if (text.size() == 4 && text[1] != ':') {
    hours_and_minutes = take_number(text, 4, 4);
  } else {
    const int hours = take_number(text, 1, 2);
    const int minutes = ascii::take(text, ':') ? take_number(text, 2, 2) : 0;
    hours_and_minutes = hours < 0 || minutes < 0 ? -1 : hours * 100 + minutes;
  }
  const auto [hours, minutes] = std::div(hours_and_minutes, 100);
  if (!text.empty() || hours_and_minutes < 0 || hours > 15 || minutes > 59) return std::nullopt;
  return (hours * 60 + minutes) * (is_west ? -60 : 60);
}

// In nanoseconds, or -1.
int64_t take_second_fraction(std::string_view& text) {
  if (!ascii::take(text, '.') && !ascii::take(text, ',')) return 0;
  const size_t size = text.size();
  int64_t nanos = take_number(text, 1, 9);
  for (size_t digits = size - text.size(); digits < 9 && nanos > 0; ++digits) nanos *= 10;
  return nanos;
}

// Digits, or the name of a month.
struct DatePart {
  int value = -1;
  size_t digits = 0;

  bool is_name() const { return digits == 0; }
};

DatePart take_date_part(std::string_view& text) {
  if (const std::string_view digits = ascii::take_digits(text); !digits.empty()) {
    return {static_cast<int>(ascii::saturated_number(digits)), digits.size()};
  }
  const std::string_view word = ascii::take_while(text, ascii::is_letter);
  for (size_t i = 0; i < month_names.size(); ++i) {
    if (is_one_of(word, {month_names[i], month_names[i].substr(0, 3)})) return {int(i) + 1, 0};
  }
  return {};
}

struct WrittenDate {
  std::array<DatePart, 3> parts;
  char separator = 0;
};

std::optional<WrittenDate> take_written_date(std::string_view& text) {
  WrittenDate date;
  date.parts[0] = take_date_part(text);
  if (date.parts[0].value < 0 || text.empty()) return std::nullopt;
  date.separator = text[0];
  text.remove_prefix(1);
  date.parts[1] = take_date_part(text);
  const bool has_name = date.parts[0].is_name() || date.parts[1].is_name();
  if (has_name) ascii::take(text, ',');
  const char separator = date.separator;
  const bool is_known = separator == '-' || separator == '/' || separator == '.';
  if (!(is_known || (has_name && separator == ' ')) || !ascii::take(text, separator)) return {};
  date.parts[2] = take_date_part(text);
  if (date.parts[1].value < 0 || date.parts[2].is_name()) return std::nullopt;
  return date;
}

// The order that the spelling itself gives, if it gives one.
std::optional<DateOrder> evident_order(const WrittenDate& date) {
  if (date.parts[0].digits == 4) return DateOrder::Ymd;
  if (date.parts[0].is_name()) return DateOrder::Mdy;
  if (date.parts[1].is_name()) return DateOrder::Dmy;
  return std::nullopt;
}

std::optional<int32_t> to_days(const WrittenDate& date, DateOrder order) {
  const DatePart& year_part = date.parts[order == DateOrder::Ymd ? 0 : 2];
  const DatePart& month = date.parts[order == DateOrder::Mdy ? 0 : 1];
  const DatePart& day = date.parts[order == DateOrder::Dmy ? 0 : order == DateOrder::Mdy ? 1 : 2];
  if (year_part.digits != 4 && year_part.digits != 2) return std::nullopt;
  // As PostgreSQL reads two digits.
  const int century = year_part.digits == 4 ? 0 : year_part.value < 70 ? 2000 : 1900;
  const int year = century + year_part.value;
  const bool is_version_number =
      date.separator == '.' && year_part.digits == 2 && (day.digits == 1 || month.digits == 1);
  if (is_version_number || day.is_name() || day.digits > 2 || month.digits > 2 || year < 1 ||
      month.value < 1 || month.value > 12 || day.value < 1 ||
      day.value > days_in_month(year, month.value)) {
    return std::nullopt;
  }
  return static_cast<int32_t>(days_from_civil(year, month.value, day.value));
}

}  // namespace

bool is_null_word(std::string_view text) {
  return text.size() <= 4 && is_one_of(text, {"na", "n/a", "#n/a", "null", "none", "\\n"});
}

bool is_boolean_word(std::string_view text) {
  return is_one_of(text, {"true", "false"}) || text == "t" || text == "f";
}

std::optional<NumberKind> read_number(std::string_view text, DecimalMark mark, std::string& plain) {
  // With any exponent that is read, this is within the range of numeric.
  constexpr size_t max_size = 16'000;
  if (text.size() > max_size) return std::nullopt;
  plain.clear();
  if (ascii::take_sign(text) || take_prefix(text, "\u2212")) plain += '-';
  const size_t sign_size = plain.size();
  if (!text.empty() && ascii::is_letter(text[0])) {
    plain += text;
    return is_one_of(text, {"nan", "inf", "infinity"}) ? std::optional(NumberKind::Float)
                                                       : std::nullopt;
  }
  if (!take_whole_part(text, mark, plain)) return std::nullopt;
  size_t digits = plain.size() - sign_size;
  if (text.empty()) return digits == 0 ? std::nullopt : std::optional(integer_kind(plain, digits));
  if (ascii::take(text, mark == DecimalMark::Point ? '.' : ',')) {
    const std::string_view fraction = ascii::take_digits(text);
    digits += fraction.size();
    plain.append(".").append(fraction);
  }
  if (digits == 0 || !(text.empty() || is_exponent(text))) return std::nullopt;
  plain += text;
  return NumberKind::Float;
}

std::optional<TimeOfDay> read_time_of_day(std::string_view text) {
  int hour = take_number(text, 1, 2);
  const int minute = ascii::take(text, ':') ? take_number(text, 2, 2) : -1;
  const bool has_seconds = ascii::take(text, ':');
  const int second = has_seconds ? take_number(text, 2, 2) : 0;
  const int64_t nanos = has_seconds ? take_second_fraction(text) : 0;
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 59 ||
      nanos < 0) {
    return std::nullopt;
  }
  TimeOfDay time;
  if (!text.empty()) {
    if (!ascii::take(text, ' ')) take_prefix(text, "\u202f");
    if (is_one_of(text.substr(0, 2), {"am", "pm"})) {
      if (hour < 1 || hour > 12) return std::nullopt;
      hour = hour % 12 + (ascii::to_lower(text[0]) == 'p' ? 12 : 0);
      text = ascii::trimmed(text.substr(2));
    }
    time.seconds_east = read_zone_offset(text);
    if (!text.empty() && !time.seconds_east) return std::nullopt;
  }
  time.micros = ((hour * 60 + minute) * 60 + second) * micros_per_second + nanos / 1000;
  time.nanos = static_cast<int32_t>(nanos % 1000);
  return time;
}

std::optional<DateTime> read_date_time(std::string_view text, DateOrder order) {
  const std::optional<WrittenDate> date = take_written_date(text);
  if (!date) return std::nullopt;
  const std::optional<DateOrder> evident = evident_order(*date);
  const std::optional<int32_t> days = to_days(*date, evident.value_or(order));
  if (!days) return std::nullopt;
  DateTime value{*days, std::nullopt, !evident};
  if (text.empty()) return value;
  ascii::take(text, ',');
  if (!ascii::take(text, 'T') && !ascii::take(text, ' ')) return std::nullopt;
  value.time = read_time_of_day(text);
  return value.time ? std::optional(value) : std::nullopt;
}

bool is_typed_value(std::string_view text) {
  // A column may well be named t, f or inf.
  if (std::ranges::none_of(text, ascii::is_digit)) return is_one_of(text, {"true", "false"});
  std::string plain;
  return read_number(text, DecimalMark::Point, plain) ||
         read_number(text, DecimalMark::Comma, plain) || read_time_of_day(text) ||
         read_date_time(text, DateOrder::Dmy) || read_date_time(text, DateOrder::Mdy);
}

}  // namespace asofdb
