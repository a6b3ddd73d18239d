#include <fmt/format.h>

#include <cstdlib>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/time_zone.h"
#include "common/types/numeric/numeric.h"
#include "functions/formatting/picture_text.h"
#include "functions/formatting/time_picture.h"

namespace asofdb {
namespace {

// Prints a timestamp's fields, or an interval's, which may be negative and have no calendar.
class TimeFormatter {
 public:
  TimeFormatter(CivilDate date, std::optional<int64_t> days, int64_t time, int64_t nanos,
                TimeZone::Period zone, std::string& out)
      : date_(date), days_(days), time_(time), nanos_(nanos), zone_(zone), out_(out) {}

  void print(const TimePicture& picture) {
    for (const TimePictureItem& item : picture) {
      if (!item.is_number()) {
        put_word(item);
        continue;
      }
      const size_t start = out_.size();
      put_number(item);
      if (item.ordinal == 0 || out_.size() == start) continue;
      out_ += ordinal_suffix(std::string_view(out_).substr(start), item.ordinal == 'T');
    }
  }

 private:
  int64_t days() const {
    if (days_) return *days_;
    throw SqlError(SqlState::InvalidDatetimeFormat,
                   "invalid format specification for an interval value")
        .with_hint("Intervals are not tied to specific calendar dates.");
  }
  int64_t hour() const { return time_ / micros_per_hour; }
  int64_t year_of_era(int64_t year) const { return days_ && year <= 0 ? 1 - year : year; }
  int64_t day_of_year() const {
    if (days_) return *days_ - days_from_civil(date_.year, 1, 1) + 1;
    return (int64_t{date_.year} * 12 + date_.month) * days_per_interval_month + date_.day;
  }
  int64_t century() const {
    if (!days_) return date_.year / 100;
    return date_.year > 0 ? (date_.year + 99) / 100 : date_.year / 100 - 1;
  }

  int64_t number_for(const TimePictureItem& item) const {
    switch (item.field) {
      case TimeField::Hour12: return hour() % 12 == 0 ? 12 : hour() % 12;
      case TimeField::Hour24: return hour();
      case TimeField::Minute: return time_ / micros_per_minute % 60;
      case TimeField::Second: return time_ / micros_per_second % 60;
      case TimeField::SecondOfDay: return time_ / micros_per_second;
      case TimeField::Fraction:
        return (time_ % micros_per_second * Nanos::per_micro + nanos_) /
               static_cast<int64_t>(powers_of_ten[Nanos::digits - item.width]);
      case TimeField::ZoneMinute: return std::abs(zone_.offset) / 60 % 60;
      case TimeField::Century: return century();
      case TimeField::Quarter: return (date_.month - 1) / 3 + 1;
      case TimeField::Julian: return days() - julian_epoch_days;
      case TimeField::Month: return date_.month;
      case TimeField::WeekOfYear: return (day_of_year() - 1) / 7 + 1;
      case TimeField::WeekOfMonth: return (date_.day - 1) / 7 + 1;
      case TimeField::DayOfYear: return day_of_year();
      case TimeField::DayOfMonth: return date_.day;
      case TimeField::DayOfWeek: return day_of_week(days()) + 1;
      case TimeField::IsoWeek: return iso_week(days()).week;
      case TimeField::IsoDayOfYear: return days() - iso_year_start(iso_week(days()).year) + 1;
      case TimeField::IsoDayOfWeek: return days() - monday_of_week(days()) + 1;
      default: break;
    }
    const int64_t year =
        year_of_era(item.field == TimeField::IsoYear ? iso_week(days()).year : date_.year);
    return item.width % 4 == 0 ? year : year % static_cast<int64_t>(powers_of_ten[item.width]);
  }

  void put_padded(int64_t number, int width) {
    const fmt::format_int digits(std::abs(number));
    if (number < 0) out_ += '-';
    out_.append(std::max(width - static_cast<int>(digits.size()), 0), '0');
    out_.append(digits.data(), digits.size());
  }

  void put_number(const TimePictureItem& item) {
    using enum TimeField;
    const int64_t number = number_for(item);
    if (item.field == Quarter && date_.month == 0) return;
    if (item.field == GroupedYear) {
      out_ += fmt::format("{},{:03}", number / 1000, number % 1000);
      return;
    }
    const bool is_padded = !item.is_unpadded || item.field == Fraction || item.field == ZoneMinute;
    const bool sign_takes_a_place =
        number < 0 && (item.field == Fraction || item.field >= WeekOfYear);
    put_padded(number, is_padded ? item.width - (sign_takes_a_place ? 1 : 0) : 0);
  }

  // In the keyword's case, and with its periods if it has any.
  void put_like_keyword(const TimePictureItem& item, std::string_view word) {
    const size_t start = out_.size();
    for (const char letter : item.width == 3 ? word.substr(0, 3) : word) {
      const char model = item.text[out_.size() == start ? 0 : item.text.size() / 2];
      out_ += model == ascii::to_lower(model) ? ascii::to_lower(letter) : ascii::to_upper(letter);
      if (item.text[1] == '.') out_ += '.';
    }
    if (!item.is_unpadded) out_.resize(std::max(out_.size(), start + item.width), ' ');
  }

  void put_roman_month(const TimePictureItem& item) {
    if (date_.month == 0 && date_.year == 0) return;
    // A negative interval's months count back from December.
    const int month = date_.month > 0   ? date_.month
                      : date_.month < 0 ? 13 + date_.month
                      : date_.year > 0  ? 12
                                        : 1;
    put_like_keyword(item, roman_numeral(month, true));
  }

  void put_zone_offset(const TimePictureItem& item) {
    const int seconds = std::abs(zone_.offset);
    const bool is_whole = item.field == TimeField::ZoneOffset;
    out_ += zone_.offset < 0 ? '-' : '+';
    put_padded(seconds / 3600, is_whole && item.is_unpadded ? 0 : 2);
    if (is_whole && seconds % 3600 != 0) out_ += fmt::format(":{:02}", seconds / 60 % 60);
  }

  void put_word(const TimePictureItem& item) {
    switch (item.field) {
      case TimeField::Exact: return;
      case TimeField::Literal:
      case TimeField::Separator: out_ += item.text; return;
      case TimeField::Meridiem: return put_like_keyword(item, hour() % 24 >= 12 ? "PM" : "AM");
      case TimeField::RomanMonth: return put_roman_month(item);
      default: break;
    }
    const int weekday = day_of_week(days());
    switch (item.field) {
      case TimeField::Era: return put_like_keyword(item, date_.year > 0 ? "AD" : "BC");
      case TimeField::MonthName: return put_like_keyword(item, month_names[date_.month - 1]);
      case TimeField::DayName: return put_like_keyword(item, weekday_names[weekday]);
      case TimeField::ZoneName: return put_like_keyword(item, zone_.abbreviation);
      default: return put_zone_offset(item);
    }
  }

  CivilDate date_;
  std::optional<int64_t> days_;  // empty for an interval
  int64_t time_;
  int64_t nanos_;  // beyond the time's microseconds, and of their sign
  TimeZone::Period zone_;
  std::string& out_;
};

}  // namespace

template <typename P>
void format_timestamp(const TimePicture& picture, int64_t ticks, const TimeZone* zone,
                      std::string& out) {
  const int64_t timestamp = P::micros_of(ticks);
  const TimeZone::Period period = zone ? zone->period_at(timestamp) : TimeZone::Period{};
  const int64_t local = timestamp + period.offset * micros_per_second;
  const int64_t days = floor_div(local, micros_per_day);
  TimeFormatter(civil_from_days(days), days, floor_mod(local, micros_per_day), P::rest_of(ticks),
                period, out)
      .print(picture);
}

template <typename P>
void format_interval(const TimePicture& picture, Interval interval, std::string& out) {
  const CivilDate fields{interval.months / 12, interval.months % 12, interval.days};
  TimeFormatter(fields, std::nullopt, interval.ticks / P::per_micro, interval.ticks % P::per_micro,
                {}, out)
      .print(picture);
}

template void format_timestamp<Micros>(const TimePicture&, int64_t, const TimeZone*, std::string&);
template void format_interval<Micros>(const TimePicture&, Interval, std::string&);
template void format_timestamp<Nanos>(const TimePicture&, int64_t, const TimeZone*, std::string&);
template void format_interval<Nanos>(const TimePicture&, Interval, std::string&);

}  // namespace asofdb
