#include <array>
#include <span>

#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/iso_text.h"
#include "common/types/datetime/time_zone.h"
#include "executor/formats/typing/value_spellings.h"

namespace asofdb {
namespace {

int number_in(std::string_view digits) {
  return static_cast<int>(ascii::saturated_number(digits));
}

// -1 unless there are exactly two.
int take_two_digits(std::string_view& text) {
  const std::string_view digits = ascii::take_digits(text);
  return digits.size() == 2 ? number_in(digits) : -1;
}

void skip_blanks(std::string_view& text) {
  if (text.starts_with("\u202f")) text.remove_prefix(3);
  ascii::take_while(text, ascii::is_space);
}

// Takes one of `names`, or its first three letters or more. Counts from 1, and gives 0 for none.
int take_name(std::string_view& text, std::span<const std::string_view> names) {
  std::string_view rest = text;
  const std::string_view word = ascii::take_while(rest, ascii::is_letter);
  for (size_t i = 0; word.size() >= 3 && i < names.size(); ++i) {
    if (!ascii::equal_ignoring_case(word, names[i].substr(0, word.size()))) continue;
    text = rest;
    return static_cast<int>(i) + 1;
  }
  return 0;
}

// +1, +0130, +01:30 or +01:30:15.
std::optional<int32_t> read_offset(std::string_view text) {
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const int sign = ascii::take_sign(text) ? -1 : 1;
  const std::string_view digits = ascii::take_digits(text);
  if (digits.empty() || digits.size() == 3 || digits.size() > 4) return std::nullopt;
  const int hours = number_in(digits.substr(0, 2));
  const int minutes = digits.size() == 4       ? number_in(digits.substr(2))
                      : ascii::take(text, ':') ? take_two_digits(text)
                                               : 0;
  const int seconds = ascii::take(text, ':') ? take_two_digits(text) : 0;
  if (!text.empty() || hours > 15 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 59) {
    return std::nullopt;
  }
  return sign * (hours * 3600 + minutes * 60 + seconds);
}

// Outside POSIX, GMT+1 is east of Greenwich. A name may follow the offset, as in "+0100 CET",
// "+01:00[Europe/Paris]" and "GMT+0100 (Central European Time)".
std::optional<int32_t> read_zone(std::string_view text, int64_t local) {
  if (text == "Z") return 0;
  if (text.ends_with(')')) text = ascii::trimmed(text.substr(0, text.find('(')));
  if (text.ends_with(']')) text = text.substr(0, text.find('['));
  if (const size_t space = text.find(' ');
      space != std::string_view::npos && (text[0] == '+' || text[0] == '-')) {
    const std::string_view name = text.substr(space + 1);
    if (find_zone_abbreviation(name) || read_offset(name)) text = text.substr(0, space);
  }
  std::string_view offset = text;
  const std::string_view name = ascii::take_while(offset, ascii::is_letter);
  if (name.empty()) return read_offset(offset);
  if (is_one_of(name, {"z", "utc", "gmt"})) return offset.empty() ? 0 : read_offset(offset);
  // IST is as often India's as Israel's or Ireland's.
  const ZoneAbbreviation* known = text == "IST" ? nullptr : find_zone_abbreviation(text);
  const TimeZonePtr zone = known                     ? known->meaning()
                           : offset.starts_with('/') ? find_time_zone(text)
                                                     : nullptr;
  return zone ? std::optional(zone->offset_for_local(local)) : std::nullopt;
}

struct ClockReading {
  int hour = -1;
  int minute = -1;
  int second = 0;
  std::string_view fraction;
};

// After a date, 093000, 09.30.00 and 09:30:00:250 can be nothing but times.
ClockReading take_clock(std::string_view& text, bool follows_date) {
  ClockReading clock;
  const std::string_view first = ascii::take_digits(text);
  if (follows_date && (first.size() == 6 || first.size() == 9)) {
    clock = {number_in(first.substr(0, 2)), number_in(first.substr(2, 2)),
             number_in(first.substr(4, 2)), first.substr(6)};
  } else {
    const char separator = follows_date && text.starts_with('.') ? '.' : ':';
    if (first.empty() || first.size() > 2 || !ascii::take(text, separator)) return {};
    clock = {number_in(first), take_two_digits(text)};
    if (!ascii::take(text, separator)) return separator == ':' ? clock : ClockReading{};
    clock.second = take_two_digits(text);
  }
  const bool has_millis = follows_date && text.size() == 4 && ascii::take(text, ':');
  if (has_millis || ascii::take(text, '.') || ascii::take(text, ',')) {
    clock.fraction = ascii::take_digits(text);
  }
  return clock;
}

TimeOfDay time_of_day(int64_t seconds, int nanos, size_t fraction_digits) {
  return {seconds * micros_per_second + nanos / 1000, nanos % 1000, fraction_digits > 6};
}

std::optional<TimeOfDay> take_time(std::string_view& text, bool follows_date) {
  auto [hour, minute, second, fraction] = take_clock(text, follows_date);
  if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 60) return std::nullopt;
  if (!text.empty()) skip_blanks(text);
  const std::string_view half = text.substr(0, text.find(' '));
  if (half.size() > 1 && is_one_of(half, {"am", "pm", "a.m.", "p.m."})) {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (ascii::to_lower(text[0]) == 'p' ? 12 : 0);
    text = ascii::trimmed(text.substr(half.size()));
  }
  int nanos = 0;
  for (size_t i = 0; i < 9; ++i) nanos = nanos * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
  if (fraction.find_first_not_of('0', 9) != std::string_view::npos) return std::nullopt;
  // A leap second runs into the next minute, as in PostgreSQL.
  const TimeOfDay time = time_of_day((hour * 60 + minute) * 60 + second, nanos, fraction.size());
  if (hour >= 24 && time.micros > micros_per_day) return std::nullopt;
  return time;
}

// Digits, or the name of a month.
struct DatePart {
  int value = 0;
  size_t digits = 0;

  bool is_name() const { return digits == 0; }
};

DatePart part_of(std::string_view digits) {
  return {number_in(digits), digits.size()};
}

DatePart take_date_part(std::string_view& text) {
  const std::string_view digits = ascii::take_digits(text);
  return digits.empty() ? DatePart{take_name(text, month_names), 0} : part_of(digits);
}

using DateParts = std::array<DatePart, 3>;

// Any punctuation may stand around a month's name.
std::optional<DateParts> take_named_date(std::string_view& text, DatePart first) {
  const auto take_next = [&text] {
    ascii::take_while(text, [](char c) { return c == ' ' || (c >= ',' && c <= '/'); });
    return take_date_part(text);
  };
  DateParts parts = {first, take_next()};
  if (parts[0].is_name() == parts[1].is_name()) return std::nullopt;
  // As C's ctime has it: Mar 14 09:00:00 2025.
  if (first.is_name() && text.size() > 10 && text[3] == ':' && text[text.size() - 5] == ' ') {
    std::string_view year = text.substr(text.size() - 4);
    text.remove_suffix(5);
    parts[2] = take_date_part(year);
    return year.empty() ? std::optional(parts) : std::nullopt;
  }
  parts[2] = take_next();
  return parts;
}

std::optional<DateParts> take_date(std::string_view& text) {
  if (text.empty()) return std::nullopt;
  if (!ascii::is_digit(text[0]) && take_name(text, weekday_names) != 0) {
    ascii::take(text, ',');
    skip_blanks(text);
  }
  const std::string_view start = text;
  const DatePart first = take_date_part(text);
  if (text.size() < 2 || (first.is_name() && first.value == 0)) return std::nullopt;
  if (first.digits == 8 && (start.starts_with("19") || start.starts_with("20"))) {
    return {
        {part_of(start.substr(0, 4)), part_of(start.substr(4, 2)), part_of(start.substr(6, 2))}};
  }
  if (first.is_name() || !ascii::is_digit(text[1])) return take_named_date(text, first);
  const char separator = text[0];
  if (separator < '-' || separator > '/') return std::nullopt;
  text.remove_prefix(1);
  const DatePart second = take_date_part(text);
  if (!ascii::take(text, separator)) return std::nullopt;
  const DatePart third = take_date_part(text);
  const bool is_version =
      separator == '.' && first.digits < 4 && third.digits < 4 && first.digits + second.digits < 4;
  return is_version ? std::nullopt : std::optional(DateParts{first, second, third});
}

// The order that the spelling itself gives, if it gives one.
std::optional<DateOrder> evident_order(const DateParts& parts) {
  if (parts[0].digits >= 4) return DateOrder::Ymd;
  if (parts[0].is_name()) return DateOrder::Mdy;
  if (parts[1].is_name()) return DateOrder::Dmy;
  return std::nullopt;
}

std::optional<int32_t> to_days(const DateParts& parts, DateOrder order, bool is_bc) {
  const DatePart& year_part = parts[order == DateOrder::Ymd ? 0 : 2];
  const DatePart& month = parts[order == DateOrder::Mdy ? 0 : 1];
  const DatePart& day = parts[order == DateOrder::Dmy ? 0 : order == DateOrder::Mdy ? 1 : 2];
  if (year_part.digits != 4 && year_part.digits != 2) return std::nullopt;
  // As PostgreSQL reads two digits.
  const int century = year_part.digits == 4 ? 0 : year_part.value < 70 ? 2000 : 1900;
  const int year = is_bc ? 1 - year_part.value : century + year_part.value;
  if (century + year_part.value == 0 || day.is_name() || day.digits > 2 || month.digits > 2 ||
      month.value < 1 || month.value > 12 || day.value < 1 ||
      day.value > days_in_month(year, month.value)) {
    return std::nullopt;
  }
  const int64_t days = days_from_civil(year, month.value, day.value);
  return is_date_in_range(days) ? std::optional(static_cast<int32_t>(days)) : std::nullopt;
}

std::optional<DateTime> read_any_date_time(std::string_view text, DateOrder order) {
  const bool is_bc = text.ends_with(" BC");
  if (is_bc) text.remove_suffix(3);
  const std::optional<DateParts> parts = take_date(text);
  if (!parts) return std::nullopt;
  const std::optional<DateOrder> evident = evident_order(*parts);
  const std::optional<int32_t> days = to_days(*parts, evident.value_or(order), is_bc);
  if (!days) return std::nullopt;
  DateTime value{.days = *days, .depends_on_order = !evident};
  if (text.empty()) return value;
  if (std::string_view("Tt ,-_:D").find(text[0]) == std::string_view::npos) return std::nullopt;
  // 20240105-123456 is as likely the number of an order.
  if (text[0] == '-' && text.find(':') == std::string_view::npos) return std::nullopt;
  text.remove_prefix(1);
  skip_blanks(text);
  value.time = take_time(text, true);
  if (!value.time) return std::nullopt;
  if (text.empty()) return value;
  value.seconds_east = read_zone(text, *days * micros_per_day + value.time->micros);
  return value.seconds_east ? std::optional(value) : std::nullopt;
}

}  // namespace

std::optional<TimeOfDay> read_time_of_day(std::string_view text) {
  const std::optional<TimeOfDay> time = take_time(text, false);
  return time && text.empty() && time->micros <= micros_per_day ? time : std::nullopt;
}

std::optional<DateTime> read_date_time(std::string_view text, DateOrder order) {
  iso::DateTime value;
  if (!iso::read_date_time(text, value)) return read_any_date_time(text, order);
  if (!value.has_time) return DateTime{.days = value.days};
  const auto [seconds, nanos, digits] = value.time;
  return DateTime{value.days, time_of_day(seconds, nanos, digits), value.seconds_east};
}

bool is_duration(std::string_view text) {
  while (true) {
    ascii::take_sign(text);
    if (ascii::take_digits(text).empty()) return false;
    if (!ascii::take(text, ' ')) break;
    const std::string_view unit = ascii::take_while(text, ascii::is_letter);
    if (!is_one_of(unit, {"year", "years", "mon", "mons", "day", "days"})) return false;
    if (text.empty()) return true;
    ascii::take(text, ',');
    skip_blanks(text);
  }
  for (int part = 0; part < 2; ++part) {
    const int value = ascii::take(text, ':') ? take_two_digits(text) : -1;
    if (value < 0 || value > 59) return false;
  }
  if (ascii::take(text, '.')) ascii::take_digits(text);
  return text.empty();
}

std::string_view second_fraction(std::string_view text) {
  const size_t point = text.find('.', text.find(':'));
  if (point == std::string_view::npos) return {};
  text.remove_prefix(point + 1);
  return ascii::take_digits(text);
}

}  // namespace asofdb
