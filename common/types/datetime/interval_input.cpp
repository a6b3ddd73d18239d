#include <algorithm>
#include <charconv>
#include <cmath>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/datetime/datetime_tokens.h"
#include "common/types/datetime/interval_typmod.h"
#include "common/types/datetime/time_unit.h"

namespace asofdb {
namespace {

// Both parts have the same sign.
struct Quantity {
  int64_t whole = 0;
  double fraction = 0;
};

// Adds up quantities of any unit, spilling fractions into smaller units.
class IntervalSum {
 public:
  IntervalSum(const DateTimeInput& input, IntervalTypmod modifier)
      : input_(input),
        per_micro_(input.keeps_nanoseconds ? Nanos::per_micro : Micros::per_micro),
        may_round_nanoseconds_(input.keeps_nanoseconds || modifier.has_precision()) {}

  void add(Quantity quantity, TimeUnit unit) {
    const auto [whole, fraction] = quantity;
    if (unit == TimeUnit::Nanosecond) {
      add_nanoseconds(quantity);
    } else if (unit < TimeUnit::Day) {
      const int64_t per_unit = per_micro_ * micros_per_unit(unit);
      ticks_ += Int128{whole} * per_unit;
      add_ticks(fraction * static_cast<double>(per_unit));
    } else if (unit < TimeUnit::Month) {
      const int days = unit == TimeUnit::Week ? 7 : 1;
      days_ += Int128{whole} * days;
      add_days(fraction * days);
    } else if (unit == TimeUnit::Month) {
      months_ += whole;
      add_days(fraction * days_per_interval_month);
    } else {
      years_ += Int128{whole} * (months_per_unit(unit) / 12);
      months_ += std::llrint(fraction * months_per_unit(unit));
    }
    check_range();
  }

  void add(ClockReading clock, int sign) {
    const Int128 micros = Int128{clock.hours} * micros_per_hour + clock.micros;
    ticks_ += sign * (micros * per_micro_ + (input_.keeps_nanoseconds ? clock.nanos : 0));
    check_range();
  }

  Interval total() const { return checked_interval(years_ * 12 + months_, days_, ticks_); }

 private:
  void check_range() const {
    const auto fits_int32 = [](Int128 value) { return value == static_cast<int32_t>(value); };
    if (!fits_int32(years_) || !fits_int32(months_) || !fits_int32(days_) ||
        ticks_ != static_cast<int64_t>(ticks_)) {
      input_.fail_field_range();
    }
  }

  void add_days(double days) {
    days_ += static_cast<int64_t>(days);
    add_ticks((days - std::trunc(days)) * static_cast<double>(per_micro_ * micros_per_day));
  }

  void add_nanoseconds(Quantity nanos) {
    const int64_t per_tick = Nanos::per_micro / per_micro_;
    const double rest = static_cast<double>(nanos.whole % per_tick) + nanos.fraction;
    if (rest != 0 && !may_round_nanoseconds_) {
      throw SqlError(SqlState::DatetimeFieldOverflow,
                     "type interval cannot hold the nanoseconds of \"{}\"", input_.text)
          .with_hint("Use the type interval(9), or interval(6) to round them.");
    }
    ticks_ += nanos.whole / per_tick;
    add_ticks(rest / static_cast<double>(per_tick));
  }

  // A tie rounds toward zero.
  void add_ticks(double ticks) {
    const double rest = ticks - std::trunc(ticks);
    ticks_ += static_cast<int64_t>(ticks) + (rest > 0.5 ? 1 : 0) - (rest < -0.5 ? 1 : 0);
  }

  const DateTimeInput& input_;
  int64_t per_micro_;
  bool may_round_nanoseconds_;
  Int128 years_ = 0;
  Int128 months_ = 0;
  Int128 days_ = 0;
  Int128 ticks_ = 0;
};

TimeUnit unit_of(IntervalField field) {
  switch (field) {
    case IntervalField::Year: return TimeUnit::Year;
    case IntervalField::Month: return TimeUnit::Month;
    case IntervalField::Day: return TimeUnit::Day;
    case IntervalField::Hour: return TimeUnit::Hour;
    case IntervalField::Minute: return TimeUnit::Minute;
    default: return TimeUnit::Second;
  }
}

// "1 day 2 hours ago" and "1-2 3 4:05:06", read backward so that a unit precedes its number.
class IntervalDecoder {
 public:
  IntervalDecoder(const DateTimeInput& input, IntervalTypmod modifier)
      : input_(input),
        modifier_(modifier),
        sum_(input, modifier),
        unit_(unit_of(modifier.last_field())) {}

  Interval decode(IntervalStyle style) {
    const std::vector<DateTimeToken> tokens = tokenize_datetime(input_);
    const auto is_signed = [](const DateTimeToken& token) {
      return token.kind == DateTimeToken::Kind::Signed;
    };
    // In the standard, a lone leading minus belongs to every field.
    all_negative_ = style == IntervalStyle::SqlStandard &&
                    std::ranges::count_if(tokens, is_signed) == 1 && tokens[0].text[0] == '-';
    for (auto token = tokens.rbegin(); token != tokens.rend(); ++token) read_token(*token);
    if (seen_units_ == 0) input_.fail_syntax();
    return is_ago_ ? -sum_.total() : sum_.total();
  }

 private:
  void read_token(const DateTimeToken& token) {
    std::string_view text = token.text;
    if (token.kind == DateTimeToken::Kind::Word) {
      is_ago_ |= text == "ago";
      unit_ = find_time_unit(text);
      if (!unit_ && text != "ago") input_.fail_syntax();
      return;
    }
    const int sign = ascii::take_sign(text) || all_negative_ ? -1 : 1;
    if (text.find(':') == std::string_view::npos) return read_quantity(text, sign);
    sum_.add(read_clock(text, modifier_.is_minute_to_second(), input_), sign);
    claim(TimeUnit::Microsecond, TimeUnit::Hour);
    unit_ = TimeUnit::Day;
  }

  void read_quantity(std::string_view text, int sign) {
    const std::string digits = (sign < 0 ? "-0" : "0") + std::string(ascii::take_digits(text));
    Quantity quantity;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), quantity.whole).ec !=
        std::errc()) {
      input_.fail_field_range();
    }
    if (ascii::take(text, '-')) {
      const int64_t months = ascii::saturated_number(ascii::take_digits(text));
      if (months > 11) input_.fail_field_range();
      if (!text.empty()) input_.fail_syntax();
      sum_.add(quantity, TimeUnit::Year);
      quantity = {sign * months};
      unit_ = TimeUnit::Month;
    }
    quantity.fraction = sign * read_fraction(text, input_);
    if (!unit_ || unit_ == TimeUnit::Quarter || unit_ > TimeUnit::Millennium) input_.fail_syntax();
    sum_.add(quantity, *unit_);
    const bool has_subseconds = unit_ == TimeUnit::Second && quantity.fraction != 0;
    claim(has_subseconds ? TimeUnit::Microsecond : *unit_, *unit_);
    if (unit_ == TimeUnit::Hour) unit_ = TimeUnit::Day;
  }

  // No unit may be given twice.
  void claim(TimeUnit first, TimeUnit last) {
    const uint32_t units = (2U << static_cast<int>(last)) - (1U << static_cast<int>(first));
    if ((seen_units_ & units) != 0) input_.fail_syntax();
    seen_units_ |= units;
  }

  const DateTimeInput& input_;
  IntervalTypmod modifier_;
  IntervalSum sum_;
  std::optional<TimeUnit> unit_;  // of the next number
  uint32_t seen_units_ = 0;
  bool all_negative_ = false;
  bool is_ago_ = false;
};

Quantity take_iso8601_number(std::string_view& text, const DateTimeInput& input) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc()) input.fail_syntax();
  if (!(std::abs(value) <= 1e15)) input.fail_field_range();
  text.remove_prefix(end - text.data());
  return {static_cast<int64_t>(value), value - std::trunc(value)};
}

// One side of the T in an ISO 8601 duration.
struct DurationPart {
  std::string_view designators;
  TimeUnit units[4];
  char separator;
  size_t compact_digits;
};

// 1Y2M3D, 0001-02-03 or 00010203, and likewise for the time.
void read_duration_part(std::string_view text, const DurationPart& part, IntervalSum& sum,
                        const DateTimeInput& input) {
  if (text.find_first_of(part.designators) != std::string_view::npos) {
    while (!text.empty()) {
      const Quantity quantity = take_iso8601_number(text, input);
      const size_t index = text.empty() ? std::string_view::npos : part.designators.find(text[0]);
      if (index == std::string_view::npos) input.fail_syntax();
      sum.add(quantity, part.units[index]);
      text.remove_prefix(1);
    }
    return;
  }
  if (text.empty()) return;
  std::string_view after_digits = text;
  if (ascii::take_digits(after_digits).size() == part.compact_digits &&
      !after_digits.starts_with(part.separator)) {
    const auto [whole, fraction] = take_iso8601_number(text, input);
    sum.add({whole / 10'000}, part.units[0]);
    sum.add({whole / 100 % 100}, part.units[1]);
    sum.add({whole % 100, fraction}, part.units[2]);
  } else {
    for (int i = 0; i == 0 || (i < 3 && ascii::take(text, part.separator)); ++i) {
      sum.add(take_iso8601_number(text, input), part.units[i]);
    }
  }
  if (!text.empty()) input.fail_syntax();
}

Interval read_iso8601_duration(const DateTimeInput& input, IntervalTypmod modifier) {
  using enum TimeUnit;
  std::string_view text = input.text.substr(1);
  if (text.empty()) input.fail_syntax();
  IntervalSum sum(input, modifier);
  const std::string_view date = ascii::take_while(text, [](char c) { return c != 'T'; });
  read_duration_part(date, {"YMDW", {Year, Month, Day, Week}, '-', 8}, sum, input);
  ascii::take(text, 'T');
  read_duration_part(text, {"HMS", {Hour, Minute, Second}, ':', 6}, sum, input);
  return sum.total();
}

}  // namespace

template <typename P>
Interval parse_interval(std::string_view text, int32_t typmod, IntervalStyle style) {
  const DateTimeInput input{text, TypeId::Interval, P::per_micro > 1};
  const IntervalTypmod modifier(typmod);
  return with_typmod<P>(text.starts_with('P') ? read_iso8601_duration(input, modifier)
                                              : IntervalDecoder(input, modifier).decode(style),
                        typmod);
}

template Interval parse_interval<Micros>(std::string_view, int32_t, IntervalStyle);
template Interval parse_interval<Nanos>(std::string_view, int32_t, IntervalStyle);

}  // namespace asofdb
