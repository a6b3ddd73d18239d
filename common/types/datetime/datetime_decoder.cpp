#include "common/types/datetime/datetime_decoder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/async/clock.h"
#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/time_zone.h"

namespace asofdb {
namespace {

constexpr std::string_view present_word = "now";
constexpr std::array<std::string_view, 3> nearby_days = {"yesterday", "today", "tomorrow"};

bool is_weekday(std::string_view word) {
  return word == "tues" || word == "weds" || word == "thur" || word == "thurs" ||
         std::ranges::any_of(weekday_names, [&](std::string_view name) {
           return ascii::equal_ignoring_case(word, word.size() == 3 ? name.substr(0, 3) : name);
         });
}

class DateTimeDecoder {
 public:
  DateTimeDecoder(const DateTimeInput& input, const Settings& settings)
      : input_(input), settings_(settings) {}

  DateTimeReading decode() {
    const std::vector<DateTimeToken> tokens = tokenize_datetime(input_);
    // A time may follow a date, but its digits alone never are one.
    const bool may_lead_with_date = tokens.size() > 1 &&
                                    tokens[0].kind == DateTimeToken::Kind::Date &&
                                    (tokens[1].kind == DateTimeToken::Kind::Clock ||
                                     tokens.back().kind == DateTimeToken::Kind::Date);
    for (const DateTimeToken& token : tokens) {
      expects_time_ |= wants_only_time() && (&token != tokens.data() || !may_lead_with_date);
      switch (token.kind) {
        case DateTimeToken::Kind::Number: read_number_token(token.text); break;
        case DateTimeToken::Kind::Date: read_date_token(token.text); break;
        case DateTimeToken::Kind::Clock:
          set_once(clock_, read_clock(token.text, false, input_));
          break;
        case DateTimeToken::Kind::Signed: read_offset(token.text); break;
        case DateTimeToken::Kind::Word: read_word(token.text); break;
      }
    }
    if (!special_) return finish();
    finish_time();  // which must be valid, though it is dropped
    return *special_;
  }

 private:
  bool wants_only_time() const {
    return input_.type == TypeId::Time || input_.type == TypeId::TimeTz;
  }
  bool has_date() const { return year_ && month_ && day_; }
  bool has_no_date_field() const { return !year_ && !month_ && !day_; }
  int64_t present() const {
    return settings_.transaction_start ? *settings_.transaction_start
                                       : system_clock().time_of_day();
  }

  template <typename T, typename U>
  void set_once(std::optional<T>& field, U value) const {
    if (field) input_.fail_syntax();
    field = value;
  }

  int32_t number_of(std::string_view digits) const {
    constexpr int64_t limit = int64_t{1} << 31;
    const int64_t value = ascii::saturated_number(digits, limit);
    if (value == limit) input_.fail_field_range();
    return static_cast<int32_t>(value);
  }

  void set_year(std::string_view digits) {
    set_once(year_, number_of(digits));
    year_is_short_ = digits.size() <= 2;
  }

  void set_days(int64_t days) {
    const CivilDate date = civil_from_days(days);
    set_once(year_, date.year);
    set_once(month_, date.month);
    set_once(day_, date.day);
  }

  void set_time(int64_t time) {
    set_once(clock_, ClockReading{time / micros_per_hour, time % micros_per_hour});
  }

  void set_offset(int32_t offset) {
    if (zone_) input_.fail_syntax();
    set_once(offset_, offset);
  }

  void set_zone(TimeZonePtr zone) {
    if (zone_ || offset_ || !zone) input_.fail_syntax();
    zone_ = std::move(zone);
  }

  // One of year, month and day, or else a day of the year.
  void read_date_field(std::string_view digits) {
    const int32_t value = number_of(digits);
    const bool is_long = digits.size() >= 3;
    const bool may_lead_as_year = is_long || settings_.date_order == DateOrder::Ymd;
    if (has_no_date_field()) {
      if (may_lead_as_year) return set_year(digits);
      (settings_.date_order == DateOrder::Dmy ? day_ : month_) = value;
    } else if (!month_ && year_ && digits.size() == 3 && value >= 1 && value <= 366) {
      day_of_year_ = value;
      month_ = 1;
      set_once(day_, 1);
    } else if (!month_) {
      month_ = value;
    } else if (!year_ && (day_ || (month_is_named_ && may_lead_as_year))) {
      set_year(digits);
    } else if (year_ && month_is_named_ && year_is_short_ && is_long) {
      // What looked like a two-digit year was the day.
      set_once(day_, *std::exchange(year_, std::nullopt));
      set_year(digits);
    } else {
      set_once(day_, value);
    }
  }

  void read_separated_date(std::string_view text) {
    std::vector<std::string_view> numbers;
    while (!text.empty()) {
      ascii::take_while(text, [](char c) { return !ascii::is_alphanumeric(c); });
      if (const std::string_view digits = ascii::take_digits(text); !digits.empty()) {
        numbers.push_back(digits);
        continue;
      }
      const auto month = find_month(ascii::take_while(text, ascii::is_letter));
      if (!month) input_.fail_syntax();
      set_once(month_, *month);
      month_is_named_ = true;
    }
    for (std::string_view digits : numbers) read_date_field(digits);
    if (!has_date()) input_.fail_syntax();
  }

  // hhmm or hhmmss, with any fraction of a second.
  void read_compact_time(std::string_view text) {
    const std::string_view digits = ascii::take_digits(text);
    if (digits.size() != 4 && digits.size() != 6) input_.fail_syntax();
    const std::string clock =
        fmt::format("{}:{}:{}{}", digits.substr(0, 2), digits.substr(2, 2), digits.substr(4), text);
    set_once(clock_, read_clock(clock, false, input_));
  }

  void read_compact_date(std::string_view digits) {
    set_year(digits.substr(0, digits.size() - 4));
    set_once(month_, number_of(digits.substr(digits.size() - 4, 2)));
    set_once(day_, number_of(digits.substr(digits.size() - 2)));
  }

  void read_number_token(std::string_view text) {
    std::string_view fraction = text;
    const std::string_view digits = ascii::take_digits(fraction);
    if (std::exchange(expects_julian_day_, false)) {
      set_days(julian_epoch_days + number_of(digits));
      year_is_exact_ = true;
      if (fraction.empty()) return;
      set_time(static_cast<int64_t>(read_fraction(fraction, input_) * micros_per_day));
    } else if (!fraction.empty() && has_no_date_field() && !expects_time_) {
      read_separated_date(text);
    } else if (expects_time_ || has_date() || !fraction.empty()) {
      read_compact_time(text);
    } else if (digits.size() >= 6 && (has_no_date_field() || !clock_)) {
      read_compact_date(digits);
    } else {
      read_date_field(digits);
    }
  }

  void read_date_token(std::string_view text) {
    if (!expects_julian_day_ && !expects_time_ && !(month_ && day_)) {
      return read_separated_date(text);
    }
    if (ascii::is_digit(text[0])) {
      // A compact time or Julian day, and an offset west.
      const size_t minus = text.find('-');
      if (minus == std::string_view::npos) input_.fail_syntax();
      read_offset(text.substr(minus));
      return read_number_token(text.substr(0, minus));
    }
    TimeZonePtr zone = find_time_zone(text);
    if (!zone) {
      throw SqlError(SqlState::InvalidParameterValue, "time zone \"{}\" not recognized", text);
    }
    set_zone(std::move(zone));
  }

  void read_offset(std::string_view text) {
    const bool is_west = ascii::take_sign(text);
    const std::string_view digits = ascii::take_digits(text);
    int64_t hours = ascii::saturated_number(digits);
    int64_t minutes = 0;
    int64_t seconds = 0;
    if (ascii::take(text, ':')) {
      minutes = ascii::saturated_number(ascii::take_digits(text));
      if (ascii::take(text, ':')) seconds = ascii::saturated_number(ascii::take_digits(text));
    } else if (text.empty() && digits.size() > 2) {
      minutes = hours % 100;
      hours /= 100;
    }
    if (hours > 15 || minutes > 59 || seconds > 59) {
      throw SqlError(SqlState::InvalidTimeZoneDisplacement,
                     "time zone displacement out of range: \"{}\"", input_.text);
    }
    if (!text.empty()) input_.fail_syntax();
    set_offset(static_cast<int32_t>((hours * 3600 + minutes * 60 + seconds) * (is_west ? -1 : 1)));
  }

  void read_month_name(int month) {
    // A number before the name, taken for the month, was the day.
    if (month_ && !month_is_named_ && !day_ && *month_ >= 1 && *month_ <= 31) {
      day_ = std::exchange(month_, std::nullopt);
    }
    set_once(month_, month);
    month_is_named_ = true;
  }

  bool read_special_value(std::string_view word) {
    const TimeZone& zone = *settings_.time_zone;
    if (word == present_word) {
      const int64_t now = present();
      set_days(timestamp_to_date(now, &zone));
      set_time(floor_mod(zone.to_local(now), micros_per_day));
      set_offset(zone.offset_at(now));
    } else if (word == "allballs") {
      set_time(0);
      set_offset(0);
    } else if (wants_only_time()) {
      return false;
    } else if (const auto* day = std::ranges::find(nearby_days, word); day != nearby_days.end()) {
      const auto shift = static_cast<int>(day - nearby_days.begin()) - 1;
      set_days(timestamp_to_date(present(), &zone) + shift);
    } else if (word == "epoch") {
      set_once(special_, DateTimeReading{.days = unix_epoch_days, .offset = 0});
    } else if (word == "infinity" || word == "-infinity") {
      set_once(special_, DateTimeReading{.infinity = word[0] == '-' ? -1 : 1});
    } else {
      return false;
    }
    return true;
  }

  void read_abbreviation(const ZoneAbbreviation& abbreviation) {
    if (abbreviation.zone.empty()) return set_offset(abbreviation.offset);
    // A time of day drops its zone, and may name this one without a date.
    wants_only_time() ? set_offset(0) : set_zone(abbreviation.meaning());
  }

  void read_word(std::string_view word) {
    if (const ZoneAbbreviation* abbreviation = find_zone_abbreviation(word)) {
      read_abbreviation(*abbreviation);
    } else if (const auto month = find_month(word)) {
      read_month_name(*month);
    } else if (word == "am" || word == "pm") {
      set_once(is_afternoon_, word == "pm");
    } else if (word == "ad" || word == "bc") {
      set_once(is_before_christ_, word == "bc");
    } else if (word == "t") {
      if (clock_ || (!has_date() && !wants_only_time())) input_.fail_syntax();
      expects_time_ = true;
    } else if (word == "j" || word == "jd" || word == "julian") {
      expects_julian_day_ = true;
    } else if (is_weekday(word)) {
      if (std::exchange(has_weekday_, true) || wants_only_time()) input_.fail_syntax();
    } else if (word != "at" && word != "on" && !read_special_value(word)) {
      set_zone(find_time_zone(word));
    }
  }

  int64_t astronomical_year() const {
    if (year_is_exact_) return *year_;
    const bool is_before_christ = is_before_christ_.value_or(false);
    if (year_is_short_ && !is_before_christ) return *year_ + (*year_ < 70 ? 2000 : 1900);
    if (*year_ == 0) input_.fail_field_range();
    return is_before_christ ? 1 - *year_ : *year_;
  }

  int64_t finish_date() const {
    const int64_t year = year_ ? astronomical_year() : 0;
    if ((month_ && (*month_ < 1 || *month_ > 12)) || (day_ && (*day_ < 1 || *day_ > 31))) {
      input_.fail_field_range(true);
    }
    if (!has_date()) input_.fail_syntax();
    if (*day_ > days_in_month(year, *month_)) input_.fail_field_range();
    return days_from_civil(year, *month_, *day_) + day_of_year_ - 1;
  }

  int64_t finish_time() const {
    auto [hours, micros, nanos] = clock_.value_or(ClockReading{});
    if (hours > (is_afternoon_ ? 12 : 24)) input_.fail_field_range();
    if (is_afternoon_) hours = hours % 12 + (*is_afternoon_ ? 12 : 0);
    const int64_t time = hours * micros_per_hour + micros;
    if (time > micros_per_day) input_.fail_field_range();
    return time;
  }

  DateTimeReading finish() const {
    DateTimeReading reading{
        .time = finish_time(), .nanos = clock_ ? clock_->nanos : 0, .offset = offset_};
    if (!wants_only_time() || !has_no_date_field()) reading.days = finish_date();
    if (expects_time_ && !clock_) input_.fail_syntax();
    if (wants_only_time() && (!clock_ || (zone_ && !zone_->has_fixed_offset() && !has_date()))) {
      input_.fail_syntax();
    }
    if (zone_ && is_timestamp_in_range(Int128{reading.days} * micros_per_day)) {
      // A time that keeps its nanoseconds is not rounded up across a transition.
      const bool is_earlier = input_.keeps_nanoseconds && reading.nanos < 0;
      reading.offset = zone_->offset_for_local(reading.days * micros_per_day + reading.time -
                                               (is_earlier ? 1 : 0));
    }
    if (input_.type == TypeId::TimeTz && !reading.offset) reading.offset = session_offset(reading);
    return reading;
  }

  // On the given day, or else today.
  int32_t session_offset(const DateTimeReading& reading) const {
    const TimeZone& zone = *settings_.time_zone;
    const int64_t days = has_date() ? reading.days : timestamp_to_date(present(), &zone);
    if (!is_timestamp_in_range(Int128{days} * micros_per_day)) input_.fail_field_range();
    return zone.offset_for_local(days * micros_per_day + reading.time);
  }

  const DateTimeInput& input_;
  const Settings& settings_;
  std::optional<int32_t> year_;
  std::optional<int32_t> month_;
  std::optional<int32_t> day_;
  int32_t day_of_year_ = 1;
  std::optional<ClockReading> clock_;
  std::optional<int32_t> offset_;
  TimeZonePtr zone_;
  std::optional<bool> is_afternoon_;
  std::optional<bool> is_before_christ_;
  std::optional<DateTimeReading> special_;
  bool year_is_short_ = false;
  bool year_is_exact_ = false;
  bool month_is_named_ = false;
  bool has_weekday_ = false;
  bool expects_time_ = false;
  bool expects_julian_day_ = false;
};

}  // namespace

DateTimeReading decode_datetime(const DateTimeInput& input, const Settings& settings) {
  return DateTimeDecoder(input, settings).decode();
}

bool mentions_the_clock(std::string_view text) {
  const std::string lowered = ascii::lowered(text);
  const auto is_in_text = [&](std::string_view word) { return lowered.find(word) != lowered.npos; };
  return is_in_text(present_word) || std::ranges::any_of(nearby_days, is_in_text);
}

}  // namespace asofdb
