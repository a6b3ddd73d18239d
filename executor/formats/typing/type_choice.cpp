#include "executor/formats/typing/type_choice.h"

#include <algorithm>
#include <bit>

namespace asofdb {
namespace {

using Spelling = ColumnReading::Spelling;

constexpr unsigned order_bit(DateOrder order) {
  return 1U << static_cast<unsigned>(order);
}

uint64_t date_count(const ColumnProfile& profile) {
  return std::ranges::max(profile.dates, {}, &ColumnProfile::Dates::count).count;
}

bool holds_dates(const ColumnProfile& profile) {
  return date_count(profile) > 0 && profile.prevails(date_count(profile) + profile.non_finite);
}

bool has_points(const ColumnProfile::Example& date) {
  return date.value.find('.') <= 2;
}

// The date orders that parse the most values, as bits. If the year may come first or last, the
// reading whose dates jump far less is preferred, since the wrong one turns each step of a day into
// a year. Yearly rows would look the same, but those have no time of day, and hardly ever start
// with a year of two digits.
unsigned likely_orders(const ColumnProfile& profile) {
  constexpr uint64_t decisive_ratio = 10;
  constexpr unsigned year_first = order_bit(DateOrder::Ymd);
  unsigned orders = 0;
  uint64_t year_last_travel = UINT64_MAX;
  for (unsigned order = 0; order < profile.dates.size(); ++order) {
    if (profile.dates[order].count < date_count(profile)) continue;
    orders |= 1U << order;
    if (1U << order == year_first) continue;
    year_last_travel = std::min(year_last_travel, profile.dates[order].travel);
  }
  if (orders == year_first || (orders & year_first) == 0) return orders;
  const uint64_t travel = profile.dates[static_cast<size_t>(DateOrder::Ymd)].travel;
  if (travel > year_last_travel * decisive_ratio) return orders & ~year_first;
  return profile.has_times && year_last_travel > travel * decisive_ratio ? year_first : orders;
}

SqlError ambiguity(const ColumnProfile::Example& example, std::string_view name, const char* what,
                   const char* hint) {
  return SqlError(SqlState::InvalidParameterValue, "column \"{}\" is ambiguous: {} in \"{}\"", name,
                  what, example.value)
      .with_hint(fmt::format("Add {}. To keep the text, add {}.", hint,
                             option_text("types", fmt::format("{} text", name))))
      .with_context(example.place);
}

}  // namespace

TypeChooser::TypeChooser(std::span<const ColumnProfile> profiles, const TypingOptions& options,
                         char separator)
    : options_(options), separator_(separator) {
  for (const ColumnProfile& profile : profiles) {
    const uint64_t points = profile.numbers[0].count;
    const uint64_t commas = profile.numbers[1].count;
    shows_points_ |= points > commas && profile.prevails(points);
    // Where commas separate fields, a lone "1,2" is as likely a list.
    shows_commas_ |=
        commas > points && profile.prevails(commas) && (separator != ',' || commas > 1);
    if (!profile.doubtful_date || !holds_dates(profile)) continue;
    file_orders_ &= likely_orders(profile);
    has_dotted_dates_ |= has_points(*profile.doubtful_date);
  }
}

ColumnReading TypeChooser::choose(const ColumnProfile& profile, const std::string& name) const {
  const auto declared = std::ranges::find(options_.types, name, &NamedType::name);
  const bool is_declared = declared != options_.types.end();
  ColumnReading reading = is_declared ? as_declared(profile, *declared) : infer(profile, name);
  reading.name = name;
  reading.is_declared = is_declared;
  reading.currency = profile.currency;
  return reading;
}

ColumnReading TypeChooser::infer(const ColumnProfile& profile, const std::string& name) const {
  if (options_.all_text) return {};
  if (profile.has_nested_json) return {TypeId::Jsonb, Spelling::Sql};
  if (profile.values == 0) return {TypeId::Text, Spelling::Unseen};
  const bool keeps_nanos = profile.has_nanos && options_.nanoseconds != Nanoseconds::Truncate;
  const bool counts_nanos = keeps_nanos && options_.nanoseconds == Nanoseconds::Bigint;
  if (holds_dates(profile)) {
    const Type type = profile.has_zones   ? TypeId::TimestampTz
                      : profile.has_times ? TypeId::Timestamp
                                          : TypeId::Date;
    return {counts_nanos  ? TypeId::Int8
            : keeps_nanos ? type.in_nanoseconds()
                          : type,
            Spelling::DateTime,
            {},
            choose_order(profile, name)};
  }
  if (profile.prevails(profile.times_of_day + profile.durations)) {
    if (profile.durations == 0) return {counts_nanos ? TypeId::Int8 : TypeId::Time, Spelling::Time};
    return {keeps_nanos ? TypeId::IntervalNs : TypeId::Interval, Spelling::Sql};
  }
  if (profile.has_only_json_strings) return {};
  if (profile.booleans > 0 && profile.booleans + profile.non_finite == profile.values)
    return {TypeId::Bool, Spelling::Sql};
  return as_number(profile, name);
}

// The cheapest type that loses no digit. Whole numbers among words are codes, and stay text.
ColumnReading TypeChooser::as_number(const ColumnProfile& profile, const std::string& name) const {
  const uint64_t most = std::max(profile.numbers[0].count, profile.numbers[1].count);
  if (most == 0 || !profile.prevails(most + profile.non_finite)) return {};
  const DecimalMark mark = choose_mark(profile, name);
  const ColumnProfile::Numbers& numbers = profile.numbers[static_cast<size_t>(mark)];
  const uint64_t count = numbers.count + profile.non_finite;
  const bool has_formula_error =
      profile.stray && profile.stray->value.starts_with('#') && profile.stray->value.ends_with('!');
  const bool are_amounts = numbers.has_decimals || has_formula_error;
  if (are_amounts ? !profile.prevails(count) : count < profile.values) return {};
  const TypeId type = numbers.has_decimals || profile.non_finite > 0
                          ? (numbers.fits_float8 ? TypeId::Float8 : TypeId::Numeric)
                          : (numbers.has_long_integers ? TypeId::Numeric : TypeId::Int8);
  return {type, Spelling::Number, mark};
}

// Values that are spelled in a way not known here are left to the type's input function.
ColumnReading TypeChooser::as_declared(const ColumnProfile& profile,
                                       const NamedType& column) const {
  const Type type = column.type;
  if (type.is_text_like()) return {type};
  if (type.is_number()) {
    return {type, Spelling::Number, options_.decimal.value_or(choose_mark(profile, column.name))};
  }
  if ((type.is(TypeId::Date) || type.is_timestamp()) && holds_dates(profile)) {
    return {type, Spelling::DateTime, {}, choose_order(profile, column.name)};
  }
  const bool holds_times = type.is(TypeId::Time) && profile.prevails(profile.times_of_day);
  return {type, holds_times ? Spelling::Time : Spelling::Sql};
}

DecimalMark TypeChooser::choose_mark(const ColumnProfile& profile, const std::string& name) const {
  const uint64_t points = profile.numbers[0].count;
  const uint64_t commas = profile.numbers[1].count;
  if (points > commas) return DecimalMark::Point;
  if (options_.decimal) return *options_.decimal;
  if (shows_commas_ && !shows_points_) return DecimalMark::Comma;
  if (commas > points) return shows_commas_ ? DecimalMark::Comma : DecimalMark::Point;
  if (!profile.doubtful_number || (shows_points_ && !shows_commas_)) return DecimalMark::Point;
  const bool looks_continental = shows_commas_ || separator_ == ';' || has_dotted_dates_;
  if (!looks_continental && !profile.numbers[1].has_decimals) return DecimalMark::Point;
  throw ambiguity(*profile.doubtful_number, name, "the mark may separate decimals or thousands",
                  "decimal_mark => '.' or decimal_mark => ','");
}

DateOrder TypeChooser::choose_order(const ColumnProfile& profile, const std::string& name) const {
  if (options_.date_order) return *options_.date_order;
  if (!profile.doubtful_date) return DateOrder::Ymd;
  unsigned orders = file_orders_ != 0 ? file_orders_ : likely_orders(profile);
  // Nobody who writes dates with points puts the month first.
  if (has_points(*profile.doubtful_date) && !std::has_single_bit(orders)) {
    orders &= ~order_bit(DateOrder::Mdy);
  }
  if (std::has_single_bit(orders)) return static_cast<DateOrder>(std::countr_zero(orders));
  throw ambiguity(*profile.doubtful_date, name, "the order of day, month and year is unknown",
                  "date_order => 'dmy', 'mdy' or 'ymd'");
}

}  // namespace asofdb
