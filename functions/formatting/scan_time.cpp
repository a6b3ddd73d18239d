#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/datetime_tokens.h"
#include "common/types/datetime/time_zone.h"
#include "common/types/numeric/numeric.h"
#include "functions/datetime/zones.h"
#include "functions/formatting/picture_text.h"
#include "functions/formatting/time_picture.h"

namespace asofdb {
namespace {

// What some text says of each field. Zero is the same as not said.
class ScannedFields {
 public:
  int64_t operator[](TimeField field) const { return values_[static_cast<size_t>(field)]; }

  void set(TimeField field, int64_t value, const TimePictureItem& item) {
    set(values_[static_cast<size_t>(field)], value, item);
  }
  // These add to the fraction that US or FF gives.
  void set_milliseconds(int64_t nanos, const TimePictureItem& item) {
    set(millisecond_nanos_, nanos, item);
  }
  // In nanoseconds.
  int64_t fraction() const { return (*this)[TimeField::Fraction] + millisecond_nanos_; }

  bool has_twelve_hour_clock = false;
  bool has_short_year = false;
  bool has_gregorian_field = false;
  bool has_iso_field = false;
  int zone_sign = 0;

 private:
  static void set(int64_t& slot, int64_t value, const TimePictureItem& item) {
    if (slot != 0 && slot != value) {
      throw SqlError(SqlState::InvalidDatetimeFormat,
                     "conflicting values for \"{}\" field in formatting string", item.text)
          .with_detail("This value contradicts a previous setting for the same field type.");
    }
    slot = value;
  }

  int64_t millisecond_nanos_ = 0;
  std::array<int64_t, static_cast<size_t>(TimeField::IsoDayOfWeek) + 1> values_{};
};

// Matches text against a picture. Without FX, blanks are skipped and any separator matches any.
class TimeScanner {
 public:
  TimeScanner(const TimePicture& picture, std::string_view text) : picture_(picture), rest_(text) {}

  ScannedFields scan() {
    for (const TimePictureItem& item : picture_) {
      if (rest_.empty()) break;
      is_exact_ |= item.field == TimeField::Exact;
      if (item.field > TimeField::Exact || &item == picture_.data()) skip_blanks();
      if (item.field == TimeField::Separator) skip_separator();
      if (item.field == TimeField::Literal) skip_literal(item.text);
      if (item.field <= TimeField::Exact) continue;
      item.is_number() ? scan_number(item) : scan_word(item);
      if (item.ordinal != 0) skip_characters(2);
      extra_skipped_ = 0;
      skip_blanks();
    }
    if (fields_.has_gregorian_field && fields_.has_iso_field) {
      throw SqlError(SqlState::InvalidDatetimeFormat, "invalid combination of date conventions")
          .with_hint(
              "Do not mix Gregorian and ISO week date conventions in a formatting template.");
    }
    return fields_;
  }

 private:
  void skip_blanks() {
    if (!is_exact_) extra_skipped_ += std::ssize(ascii::take_while(rest_, ascii::is_space));
  }

  void skip_characters(int count) {
    while (count-- > 0) take_character(rest_);
  }

  void skip_separator() {
    if (is_exact_ || (!rest_.empty() && rest_[0] > 0 && !ascii::is_alphanumeric(rest_[0]))) {
      skip_characters(1);
    } else {
      --extra_skipped_;
    }
  }

  // Blanks that were skipped beyond the picture's own may be the literal's.
  void skip_literal(std::string_view literal) {
    while (!take_character(literal).empty()) {
      if (extra_skipped_ > 0) {
        --extra_skipped_;
      } else {
        skip_characters(1);
      }
    }
  }

  [[noreturn]] static void fail_value(std::string_view value, const TimePictureItem& item,
                                      std::string detail) {
    // The value may have been cut within a character.
    const std::string_view shown = ascii::take_while(value, [](char c) { return c > 0; });
    throw SqlError(SqlState::InvalidDatetimeFormat, "invalid value \"{}\" for \"{}\"", shown,
                   item.text)
        .with_detail(std::move(detail));
  }

  // Only another number right after it confines a number to its width.
  bool is_fixed_width(const TimePictureItem& item) const {
    if (item.is_unpadded || item.ordinal != 0 || &item == &picture_.back()) return false;
    const TimePictureItem& next = *(&item + 1);
    return next.is_number() || (next.field == TimeField::Literal && ascii::is_digit(next.text[0]));
  }

  // Returns the number and how many characters it took.
  std::pair<int64_t, size_t> take_number(const TimePictureItem& item, size_t width, bool is_fixed) {
    ascii::take_while(rest_, ascii::is_space);
    if (is_fixed && rest_.size() < width) {
      throw SqlError(SqlState::InvalidDatetimeFormat,
                     "source string too short for \"{}\" formatting field", item.text)
          .with_hint("If your source string is not fixed-width, try using the \"FM\" modifier.");
    }
    std::string_view field = is_fixed ? rest_.substr(0, width) : rest_;
    const int sign = ascii::take_sign(field) ? -1 : 1;
    const std::string_view digits = ascii::take_digits(field);
    if (digits.empty() || (is_fixed && !field.empty())) {
      fail_value(rest_.substr(0, width), item, "Value must be an integer.");
    }
    const int64_t value = sign * ascii::saturated_number(digits, int64_t{1} << 32);
    if (value != static_cast<int32_t>(value)) {
      throw SqlError(SqlState::DatetimeFieldOverflow,
                     "value for \"{}\" in source string is out of range", item.text);
    }
    const size_t size = field.data() - rest_.data();
    rest_.remove_prefix(size);
    return {value, size};
  }

  void scan_grouped_year(const TimePictureItem& item) {
    const int64_t thousands = take_number(item, 1, false).first;
    if (!ascii::take(rest_, ',')) fail_value(rest_, item, "A comma must follow the thousands.");
    fields_.set(TimeField::Year, thousands * 1000 + take_number(item, 3, true).first, item);
  }

  void scan_number(const TimePictureItem& item) {
    using enum TimeField;
    fields_.has_iso_field |= item.field >= IsoYear;
    fields_.has_gregorian_field |= item.field >= Year && item.field < IsoYear;
    if (item.field == GroupedYear) return scan_grouped_year(item);
    const size_t width = item.width == 0 ? item.text.size() : item.width;
    auto [value, size] = take_number(item, width, is_fixed_width(item));
    TimeField field = item.field;
    if (field == Fraction) {
      // Unless the field is wider, digits past the sixth count microseconds and so are out of
      // range.
      const size_t digits =
          std::min<size_t>(size, width > Micros::digits ? Nanos::digits : Micros::digits);
      value *= static_cast<int64_t>(powers_of_ten[Nanos::digits - digits]);
    }
    if (field == Fraction && item.text[1] != 'F' && item.text[1] != 'f' && size > width) {
      value = Nanos::per_second;  // too many milliseconds, which the range check reports
    }
    if (ascii::equal_ignoring_case(item.text, "MS")) return fields_.set_milliseconds(value, item);
    if (field == Year || field == IsoYear) {
      // A partial year is the one nearest to 2020.
      if (width < 4 && size < 4)
        value += value >= 70 && value < 100 ? 1900 : value < 520 ? 2000 : 1000;
      fields_.has_short_year = width <= 2;
      field = Year;
    }
    // Both ways to number weekdays are stored as the ISO one. An ISO day out of range is Sunday.
    if (field == IsoDayOfWeek && (value < 1 || value > 7)) value = 7;
    if (field == DayOfWeek && value >= 1 && value <= 7) {
      field = IsoDayOfWeek;
      value = (value + 5) % 7 + 1;
    }
    fields_.has_twelve_hour_clock |= field == Hour12;
    if (field == ZoneMinute && fields_.zone_sign == 0) fields_.zone_sign = 1;
    fields_.set(field == Hour12 ? Hour24 : field, value, item);
  }

  // Returns the index of the longest of the words that the text starts with.
  int take_one_of(std::span<const std::string_view> words, const TimePictureItem& item) {
    int found = -1;
    size_t found_size = 0;
    for (int i = 0; i < std::ssize(words); ++i) {
      const std::string_view word = item.width == 3 ? words[i].substr(0, 3) : words[i];
      if (word.size() <= found_size ||
          !ascii::equal_ignoring_case(rest_.substr(0, word.size()), word))
        continue;
      found = i;
      found_size = word.size();
    }
    if (found < 0) {
      fail_value(rest_.substr(0, rest_.find(' ')), item,
                 "The given value did not match any of the allowed values for this field.");
    }
    rest_.remove_prefix(found_size);
    return found;
  }

  void scan_zone_hour(const TimePictureItem& item) {
    // A separator in the picture may have taken the minus.
    const bool minus_was_skipped = extra_skipped_ > 0 && *(rest_.data() - 1) == '-';
    const bool has_sign = rest_.starts_with('+') || rest_.starts_with('-');
    fields_.zone_sign = (has_sign ? ascii::take_sign(rest_) : minus_was_skipped) ? -1 : 1;
    fields_.set(item.field, take_number(item, item.width, is_fixed_width(item)).first, item);
  }

  void scan_word(const TimePictureItem& item) {
    using enum TimeField;
    using Pair = std::array<std::string_view, 2>;
    constexpr std::string_view roman_months[] = {"i",   "ii",   "iii", "iv", "v",  "vi",
                                                 "vii", "viii", "ix",  "x",  "xi", "xii"};
    const bool has_periods = item.text[1] == '.';
    switch (item.field) {
      case Meridiem:
        fields_.has_twelve_hour_clock = true;
        return fields_.set(Meridiem,
                           take_one_of(has_periods ? Pair{"a.m.", "p.m."} : Pair{"am", "pm"}, item),
                           item);
      case Era:
        return fields_.set(
            Era, take_one_of(has_periods ? Pair{"a.d.", "b.c."} : Pair{"ad", "bc"}, item), item);
      case MonthName:
      case RomanMonth:
        fields_.has_gregorian_field = true;
        return fields_.set(Month,
                           1 + (item.field == MonthName ? take_one_of(month_names, item)
                                                        : take_one_of(roman_months, item)),
                           item);
      case DayName:
        return fields_.set(IsoDayOfWeek, (take_one_of(weekday_names, item) + 6) % 7 + 1, item);
      case ZoneHour: return scan_zone_hour(item);
      default:
        throw SqlError(SqlState::FeatureNotSupported,
                       "formatting field \"{}\" is only supported in to_char", item.text);
    }
  }

  const TimePicture& picture_;
  std::string_view rest_;
  ScannedFields fields_;
  bool is_exact_ = false;
  ptrdiff_t extra_skipped_ = 0;
};

// Astronomical, and 1 BC if the text gave none.
int64_t scanned_year(const ScannedFields& fields) {
  const int sign = fields[TimeField::Era] != 0 ? -1 : 1;
  const int64_t century = sign * fields[TimeField::Century];
  const int64_t year = fields[TimeField::Year];
  if (century == 0 || (year != 0 && !fields.has_short_year))
    return sign * year + (sign * year < 0 ? 1 : 0);
  const int64_t in_century = year == 0 && century > 0 ? 1 : (year + 99) % 100 + 1;
  return century > 0 ? (century - 1) * 100 + in_century : (century + 1) * 100 - in_century + 1;
}

// Where fields say the same thing twice, PostgreSQL's order decides: a Julian day, then an ISO
// week, then the month and the day of the month. A day of the year fills in whichever of those is
// still 1.
int64_t scanned_days(const ScannedFields& fields, const DateTimeInput& input) {
  using enum TimeField;
  int64_t year = scanned_year(fields);
  int64_t month = 1;
  int64_t day = 1;
  const auto move_to = [&](int64_t days) {
    const CivilDate date = civil_from_days(checked_date(days));
    std::tie(year, month, day) = std::tuple(date.year, date.month, date.day);
  };
  if (fields[Julian] != 0) move_to(julian_epoch_days + fields[Julian]);
  if (fields[IsoWeek] != 0) {
    const int64_t weekday = fields[IsoDayOfWeek] == 0 ? 1 : fields[IsoDayOfWeek];
    move_to(iso_year_start(year) + (fields[IsoWeek] - 1) * 7 + weekday - 1);
  }
  if (fields[Month] != 0) month = fields[Month];
  if (fields[DayOfMonth] != 0) day = fields[DayOfMonth];
  if (fields[WeekOfMonth] != 0) day = fields[WeekOfMonth] * 7 - 6;

  const int64_t day_of_year = fields[WeekOfYear] != 0 ? fields[WeekOfYear] * 7 - 6
                                                      : fields[DayOfYear] + fields[IsoDayOfYear];
  if (day_of_year != 0 && (month <= 1 || day <= 1)) {
    if (year == 0 && fields[Era] == 0) {
      throw SqlError(SqlState::InvalidDatetimeFormat,
                     "cannot calculate day of year without year information");
    }
    if (fields.has_iso_field) return iso_year_start(year) + day_of_year - 1;
    if (day_of_year < 1 || day_of_year > (is_leap_year(year) ? 366 : 365)) input.fail_field_range();
    const CivilDate date = civil_from_days(days_from_civil(year, 1, 1) + day_of_year - 1);
    if (month <= 1) month = date.month;
    if (day <= 1) day = date.day;
  }
  if (month < 1 || month > 12 || day < 1 || day > days_in_month(year, static_cast<int>(month))) {
    input.fail_field_range();
  }
  return days_from_civil(year, static_cast<int>(month), static_cast<int>(day));
}

// In nanoseconds.
int64_t scanned_time(const ScannedFields& fields, const DateTimeInput& input) {
  using enum TimeField;
  const auto given_or = [&](TimeField field, int64_t other) {
    return fields[field] != 0 ? fields[field] : other;
  };
  int64_t hour = given_or(Hour24, fields[SecondOfDay] / 3600);
  const int64_t minute = given_or(Minute, fields[SecondOfDay] / 60 % 60);
  const int64_t second = given_or(Second, fields[SecondOfDay] % 60);
  if (fields.has_twelve_hour_clock) {
    if (hour < 1 || hour > 12) {
      throw SqlError(SqlState::InvalidDatetimeFormat,
                     "hour \"{}\" is invalid for the 12-hour clock", hour)
          .with_hint("Use the 24-hour clock, or give an hour between 1 and 12.");
    }
    hour = hour % 12 + 12 * fields[Meridiem];
  }
  for (const auto& [value, end] : {std::pair<int64_t, int64_t>{hour, 24},
                                   {minute, 60},
                                   {second, 60},
                                   {fields.fraction(), Nanos::per_second}}) {
    if (value < 0 || value >= end) input.fail_field_range();
  }
  return ((hour * 60 + minute) * 60 + second) * Nanos::per_second + fields.fraction();
}

}  // namespace

int32_t scan_date(const TimePicture& picture, std::string_view text) {
  const ScannedFields fields = TimeScanner(picture, text).scan();
  const DateTimeInput input{text, TypeId::Date};
  scanned_time(fields, input);
  return checked_date(scanned_days(fields, input));
}

template <typename P>
int64_t scan_timestamp(const TimePicture& picture, std::string_view text, const TimeZone& zone) {
  const ScannedFields fields = TimeScanner(picture, text).scan();
  const DateTimeInput input{text, TypeId::Timestamp};
  const Int128 midnight = P::ticks_of(Int128{scanned_days(fields, input)} * micros_per_day);
  const int64_t time = scanned_time(fields, input);
  if (time % P::nanos_per_tick != 0) {
    throw SqlError(SqlState::DatetimeFieldOverflow,
                   "to_timestamp cannot keep the nanoseconds of \"{}\"", text)
        .with_hint("Only a constant format makes its result a timestamptz(9).");
  }
  int64_t local = checked_timestamp<P>(midnight + time / P::nanos_per_tick);
  for (const TimePictureItem& item : picture) {
    const bool limits_precision = item.field == TimeField::Fraction && item.text.size() == 3;
    if (limits_precision) local = round_to_precision<P>(local, item.width);
  }
  if (fields.zone_sign == 0) return instant_in_zone<P>(local, zone);
  const int64_t hours = fields[TimeField::ZoneHour];
  const int64_t minutes = fields[TimeField::ZoneMinute];
  if (hours < 0 || hours > 15 || minutes < 0 || minutes > 59) {
    throw SqlError(SqlState::InvalidTimeZoneDisplacement,
                   "time zone displacement out of range: \"{}\"", text);
  }
  return checked_timestamp<P>(local - fields.zone_sign * (hours * 60 + minutes) * P::per_minute);
}

template int64_t scan_timestamp<Micros>(const TimePicture&, std::string_view, const TimeZone&);
template int64_t scan_timestamp<Nanos>(const TimePicture&, std::string_view, const TimeZone&);

}  // namespace asofdb
