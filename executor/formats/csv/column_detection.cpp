#include "executor/formats/csv/column_detection.h"

#include <algorithm>
#include <bit>

#include "common/types/ascii.h"
#include "executor/formats/csv/kept_digits.h"

namespace asofdb {
namespace {

using Spelling = CsvColumn::Spelling;

constexpr unsigned order_bit(DateOrder order) {
  return 1U << static_cast<unsigned>(order);
}

// These two return whether the value depends on which reading is taken.

bool narrow_numbers(ColumnProfile& profile, std::string_view value) {
  std::string plain;
  for (const DecimalMark mark : {DecimalMark::Point, DecimalMark::Comma}) {
    std::optional<NumberKind>& kind = profile.numbers[static_cast<size_t>(mark)];
    if (!kind) continue;
    const std::optional<NumberKind> found = read_number(value, mark, plain);
    kind = found ? std::max(kind, found) : std::nullopt;
    if (!found) continue;
    profile.fits_float8 = profile.fits_float8 && float8_keeps_digits(plain);
  }
  if (!profile.numbers[1]) return false;
  profile.has_commas |= value.find(',') != std::string_view::npos;
  return profile.has_commas || value.find('.') != std::string_view::npos;
}

bool narrow_dates(ColumnProfile& profile, std::string_view value) {
  bool depends_on_order = false;
  for (const DateOrder order : {DateOrder::Mdy, DateOrder::Dmy, DateOrder::Ymd}) {
    if ((profile.date_orders & order_bit(order)) == 0) continue;
    const std::optional<DateTime> found = read_date_time(value, order);
    if (!found) {
      profile.date_orders &= ~order_bit(order);
      continue;
    }
    if (found->time) {
      profile.has_times = true;
      profile.has_zones |= found->time->seconds_east.has_value();
      profile.has_nanoseconds |= found->time->nanos != 0;
    }
    if (!found->depends_on_order) return false;
    depends_on_order = true;
  }
  return depends_on_order;
}

class ColumnChooser {
 public:
  ColumnChooser(std::span<const ColumnProfile> profiles, const CsvLayout& layout,
                const CsvOptions& options)
      : profiles_(profiles), layout_(layout), options_(options) {
    for (const ColumnProfile& profile : profiles) {
      const auto& [point, comma] = profile.numbers;
      shows_points_ |= point == NumberKind::Float && !comma;
      shows_commas_ |= comma && !point && profile.has_commas;
      if (profile.date_orders != 0 && profile.doubtful) file_orders_ &= profile.date_orders;
    }
  }

  CsvColumn choose(size_t index) const {
    const ColumnProfile& profile = profiles_[index];
    const std::string& name = layout_.names[index];
    const auto declared = std::ranges::find(options_.types, name, &NamedType::name);
    if (declared != options_.types.end()) return as_declared(profile, *declared);
    if (options_.all_text || !profile.has_values) return {};
    if (profile.may_be_boolean) return {TypeId::Bool, Spelling::Sql};
    if (!profile.has_digits) return {};
    if (const std::optional<DecimalMark> mark = choose_mark(profile, name)) {
      return as_number(profile, *mark);
    }
    const bool in_nanos = profile.has_nanoseconds && options_.nanoseconds == Nanoseconds::Bigint;
    if (profile.may_be_time) return {in_nanos ? TypeId::Int8 : TypeId::Time, Spelling::Time};
    if (profile.date_orders == 0) return {};
    const TypeId type = in_nanos            ? TypeId::Int8
                        : profile.has_zones ? TypeId::TimestampTz
                        : profile.has_times ? TypeId::Timestamp
                                            : TypeId::Date;
    return {type, Spelling::DateTime, {}, choose_order(profile, name)};
  }

 private:
  // The cheapest type that loses no digit.
  static CsvColumn as_number(const ColumnProfile& profile, DecimalMark mark) {
    const NumberKind kind = *profile.numbers[static_cast<size_t>(mark)];
    if (kind == NumberKind::Integer) return {TypeId::Int8, Spelling::Number, mark};
    const bool is_float = kind == NumberKind::Float && profile.fits_float8;
    return {is_float ? TypeId::Float8 : TypeId::Numeric, Spelling::ExactNumber, mark};
  }

  // Values that are spelled in a way not known here are left to the type's input function.
  CsvColumn as_declared(const ColumnProfile& profile, const NamedType& column) const {
    const Type type = column.type;
    if (type.is_text_like()) return {type};
    if (type.is_number()) {
      const std::optional<DecimalMark> mark = choose_mark(profile, column.name);
      return {type, Spelling::Number, options_.decimal.value_or(mark.value_or(DecimalMark::Point))};
    }
    const bool has_dates =
        type.is(TypeId::Date) || type.is(TypeId::Timestamp) || type.is(TypeId::TimestampTz);
    if (has_dates && profile.date_orders != 0) {
      return {type, Spelling::DateTime, {}, choose_order(profile, column.name)};
    }
    return {type, Spelling::Sql};
  }

  static SqlError ambiguity(const ColumnProfile& profile, std::string_view name, const char* what,
                            const char* hint) {
    return SqlError(SqlState::InvalidParameterValue, "column \"{}\" is ambiguous: {} in \"{}\"",
                    name, what, profile.doubtful->value)
        .with_hint(hint)
        .with_context(profile.doubtful->place);
  }

  // Nothing if the values are not numbers.
  std::optional<DecimalMark> choose_mark(const ColumnProfile& profile,
                                         std::string_view name) const {
    const char delimiter = layout_.dialect.delimiter;
    const bool fits_point = profile.numbers[0].has_value();
    // Where commas separate fields, "1,2" is as likely a list as a number.
    const bool expects_comma = options_.decimal ? options_.decimal == DecimalMark::Comma
                                                : shows_commas_ && delimiter != ',';
    if (!fits_point) {
      return profile.numbers[1] && expects_comma ? std::optional(DecimalMark::Comma) : std::nullopt;
    }
    if (!profile.numbers[1]) return DecimalMark::Point;
    if (options_.decimal) return options_.decimal;
    if (shows_points_ && !shows_commas_) return DecimalMark::Point;
    if (expects_comma && !shows_points_) return DecimalMark::Comma;
    if (!profile.doubtful || (!profile.has_commas && !expects_comma && delimiter != ';')) {
      return DecimalMark::Point;
    }
    throw ambiguity(profile, name, "the mark may separate decimals or thousands",
                    "Add decimal_mark => '.' or decimal_mark => ','.");
  }

  DateOrder choose_order(const ColumnProfile& profile, std::string_view name) const {
    if (options_.date_order) return *options_.date_order;
    if (!profile.doubtful) return DateOrder::Ymd;
    const unsigned orders = file_orders_ != 0 ? file_orders_ : profile.date_orders;
    if (std::has_single_bit(orders)) return static_cast<DateOrder>(std::countr_zero(orders));
    // Nobody who writes dates with points puts the month first.
    const bool has_points = profile.doubtful->value.find('.') <= 2;
    if (has_points && (orders & order_bit(DateOrder::Dmy)) != 0) return DateOrder::Dmy;
    throw ambiguity(profile, name, "the order of day and month is unknown",
                    "Add date_order => 'dmy' if the day comes first, or date_order => 'mdy' if the "
                    "month does.");
  }

  std::span<const ColumnProfile> profiles_;
  const CsvLayout& layout_;
  const CsvOptions& options_;
  // What the columns that have only one reading say of the file.
  bool shows_points_ = false;
  bool shows_commas_ = false;
  unsigned file_orders_ = ColumnProfile().date_orders;
};

}  // namespace

void ColumnProfile::add(std::string_view value, const TableRows& rows, const CsvLayout& layout) {
  has_values = true;
  has_digits = has_digits || std::ranges::any_of(value, ascii::is_digit);
  may_be_boolean = may_be_boolean && is_boolean_word(value);
  if (may_be_time) {
    const std::optional<TimeOfDay> time = read_time_of_day(value);
    may_be_time = time && !time->seconds_east;
    has_nanoseconds |= may_be_time && time->nanos != 0;
  }
  const bool is_doubtful_number = narrow_numbers(*this, value);
  const bool is_doubtful_date = date_orders != 0 && narrow_dates(*this, value);
  if ((is_doubtful_number || is_doubtful_date) && !doubtful) {
    doubtful = {std::string(value), layout.place(rows.line())};
  }
}

std::vector<CsvColumn> choose_columns(std::span<const ColumnProfile> profiles,
                                      const CsvLayout& layout, const CsvOptions& options) {
  for (const NamedType& declared : options.types) {
    if (std::ranges::find(layout.names, declared.name) != layout.names.end()) continue;
    throw SqlError(SqlState::UndefinedColumn, "file \"{}\" has no column \"{}\"", layout.path,
                   declared.name);
  }
  const ColumnChooser chooser(profiles, layout, options);
  std::vector<CsvColumn> columns(profiles.size());
  for (size_t i = 0; i < columns.size(); ++i) columns[i] = chooser.choose(i);
  return columns;
}

}  // namespace asofdb
