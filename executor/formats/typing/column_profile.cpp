#include "executor/formats/typing/column_profile.h"

#include <algorithm>
#include <cstdlib>

#include "common/types/ascii.h"
#include "executor/formats/records/record_reader.h"
#include "executor/formats/typing/kept_digits.h"

namespace asofdb {

void ColumnProfile::add(std::string_view value, Form form, const Place& place) {
  ++values;
  longest = std::max(longest, value.size());
  has_only_json_strings &= form == Form::JsonString;
  if (add_plain_number(value)) return;
  if (std::ranges::any_of(value, ascii::is_digit)) {
    // No value is both, so the reading that has suited the column so far goes first.
    const bool expects_date = dates[0].count + dates[1].count > 0;
    if ((expects_date && add_date(value, place)) || add_number(value, form, place) ||
        (!expects_date && add_date(value, place)) || add_time(value)) {
      return;
    }
    ++codes;
    add_stray(value, place);
  } else if (is_one_of(value, {"true", "false"}) || value == "t" || value == "f") {
    ++booleans;
  } else if (is_non_finite(value)) {
    ++non_finite;
  } else {
    add_stray(value, place);
  }
}

ColumnProfile ColumnProfile::sequel() const {
  return {.is_settled = is_settled,
          .longest = longest,
          .has_nested_json = has_nested_json,
          .currency = currency,
          .stray = stray,
          .doubtful_number = doubtful_number,
          .doubtful_date = doubtful_date};
}

void ColumnProfile::append(const ColumnProfile& sequel) {
  longest = std::max(longest, sequel.longest);
  values += sequel.values;
  has_only_json_strings &= sequel.has_only_json_strings;
  has_nested_json |= sequel.has_nested_json;
  booleans += sequel.booleans;
  non_finite += sequel.non_finite;
  for (size_t i = 0; i < numbers.size(); ++i) {
    numbers[i].count += sequel.numbers[i].count;
    numbers[i].has_decimals |= sequel.numbers[i].has_decimals;
    numbers[i].has_long_integers |= sequel.numbers[i].has_long_integers;
    numbers[i].fits_float8 &= sequel.numbers[i].fits_float8;
  }
  if (currency.empty()) currency = sequel.currency;
  for (size_t i = 0; i < dates.size(); ++i) {
    dates[i].count += sequel.dates[i].count;
    dates[i].travel += sequel.dates[i].travel;
    if (sequel.dates[i].first) dates[i].step_to(*sequel.dates[i].first);
    if (sequel.dates[i].last) dates[i].last = sequel.dates[i].last;
  }
  times_of_day += sequel.times_of_day;
  durations += sequel.durations;
  has_times |= sequel.has_times;
  has_zones |= sequel.has_zones;
  has_nanos |= sequel.has_nanos;
  codes += sequel.codes;
  measures += sequel.measures;
  if (!stray) stray = sequel.stray;
  if (sequel.stray && sequel.stray->value == stray->value) stray_count += sequel.stray_count;
  if (!doubtful_number) doubtful_number = sequel.doubtful_number;
  if (!doubtful_date) doubtful_date = sequel.doubtful_date;
}

void ColumnProfile::Dates::step_to(int32_t day) {
  if (!first) first = day;
  travel += std::abs(day - last.value_or(day));
  last = day;
}

void ColumnProfile::review(const TypingOptions& options, bool is_past_sample) {
  constexpr uint64_t enough = 1000;
  const bool is_surely_text = codes > enough && codes > values / 10 * 9;
  // A single code or decimal changes the type of whole numbers.
  const bool is_whole = prevails(numbers[0].count) && !numbers[0].has_decimals;
  const bool lacks_mark =
      doubtful_number && !options.decimal && numbers[0].count == numbers[1].count;
  const bool lacks_order = doubtful_date && !options.date_order && dates[0].count == dates[1].count;
  const bool is_in_doubt = values - stray_count < enough || is_whole || lacks_mark || lacks_order;
  is_settled =
      is_surely_text || options.all_text || (is_past_sample && !is_in_doubt && !options.detect_all);
}

bool ColumnProfile::prevails(uint64_t count) const {
  // Half the values suffice. So do fewer if all the others are one repeated word, as when a sensor
  // reports a status for most of a day.
  return count > 0 && (count * 2 >= values || (count > 1 && count + stray_count == values));
}

// A short cut for most numbers, which are spelled as in SQL and leave no doubt.
bool ColumnProfile::add_plain_number(std::string_view value) {
  std::string_view rest = value;
  ascii::take(rest, '-');
  const std::string_view whole = ascii::take_digits(rest);
  // Nanoseconds since 1970 have 19 digits.
  const bool fits_int8 = whole.size() < 19 || (whole.size() == 19 && whole[0] < '9');
  if (whole.empty() || !fits_int8 || (whole[0] == '0' && whole.size() > 1)) return false;
  if (rest.empty()) {
    ++numbers[1].count;
    for (Numbers& tally : numbers)
      tally.fits_float8 = tally.fits_float8 && float8_keeps_digits(value);
  } else {
    const bool may_be_group = rest.size() == 4 && whole.size() <= 3 && !doubtful_number;
    if (may_be_group || value.size() > 30 || !ascii::take(rest, '.')) return false;
    const size_t decimals = ascii::take_digits(rest).size();
    if (!rest.empty()) return false;
    if (decimals == 3 && whole.size() <= 3 && whole[0] != '0') ++numbers[1].count;
    numbers[0].has_decimals = true;
    numbers[0].fits_float8 = numbers[0].fits_float8 && float8_keeps_digits(value);
  }
  ++numbers[0].count;
  return true;
}

bool ColumnProfile::add_number(std::string_view value, Form form, const Place& place) {
  std::string plain;
  int readings = 0;
  for (const DecimalMark mark : {DecimalMark::Point, DecimalMark::Comma}) {
    const std::optional<WrittenNumber> number = read_number(value, mark, plain);
    if (!number || (number->is_code && form != Form::JsonLiteral)) continue;
    if (currency.empty()) currency = number->currency;
    if (!number->currency.empty() && number->currency != currency) return false;
    Numbers& tally = numbers[static_cast<size_t>(mark)];
    ++tally.count;
    tally.has_decimals |= number->kind == WrittenNumber::Kind::Decimal;
    tally.has_long_integers |= number->kind == WrittenNumber::Kind::LongInteger;
    tally.fits_float8 = tally.fits_float8 && float8_keeps_digits(plain);
    ++readings;
  }
  if (readings == 2 && !doubtful_number && value.find_first_of(".,") != std::string_view::npos) {
    doubtful_number = {std::string(value), place()};
  }
  return readings > 0;
}

bool ColumnProfile::add_date(std::string_view value, const Place& place) {
  bool is_date = false;
  for (size_t order = 0; order < dates.size(); ++order) {
    const std::optional<DateTime> found = read_date_time(value, static_cast<DateOrder>(order));
    if (!found) continue;
    is_date = true;
    has_times |= found->time.has_value();
    has_nanos |= found->time && found->time->has_nanos;
    has_zones |= found->seconds_east.has_value();
    if (!found->depends_on_order) {
      for (Dates& tally : dates) ++tally.count;
      break;
    }
    if (!doubtful_date) doubtful_date = {std::string(value), place()};
    ++dates[order].count;
    dates[order].step_to(found->days);
  }
  return is_date;
}

bool ColumnProfile::add_time(std::string_view value) {
  if (const std::optional<TimeOfDay> time = read_time_of_day(value)) {
    ++times_of_day;
    has_nanos |= time->has_nanos;
    return true;
  }
  if (!is_duration(value)) return false;
  ++durations;
  has_nanos |= second_fraction(value).size() > 6;
  return true;
}

void ColumnProfile::add_stray(std::string_view value, const Place& place) {
  if (!stray) stray = {excerpt(value), place()};
  if (value == stray->value) ++stray_count;
  if (!ascii::is_digit(value[0]) && value[0] != '-') return;
  constexpr size_t max_unit_bytes = 6;
  const std::string_view unit =
      value.substr(std::min(value.find_first_not_of("-.,0123456789"), value.size()));
  const bool is_scaled = unit.size() == 1 && value.find('.') != std::string_view::npos;  // 1.2M
  const bool has_clock = !second_fraction(value).empty() || std::ranges::count(value, ':') == 2;
  if (unit == "%" || (unit.starts_with(' ') && unit.size() <= max_unit_bytes) || is_scaled ||
      has_clock)
    ++measures;
}

}  // namespace asofdb
