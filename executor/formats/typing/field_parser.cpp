#include "executor/formats/typing/field_parser.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <type_traits>

#include "common/types/ascii.h"
#include "common/types/datetime/precision.h"
#include "common/types/datetime/time_zone.h"
#include "common/types/scalars/number_text.h"
#include "executor/formats/records/record_reader.h"
#include "executor/formats/typing/kept_digits.h"

namespace asofdb {
namespace {

// Most numbers need no respelling.
bool is_plain_number(std::string_view text, DecimalMark mark) {
  const bool is_padded = text.size() > 1 && text[0] == '0' && text[1] != '.';
  return !is_padded && text.back() != '-' && std::ranges::all_of(text, [mark](char c) {
    return ascii::is_digit(c) || c == '-' || (c == '.' && mark == DecimalMark::Point);
  });
}

SqlError invalid_time(std::string_view text, Type type) {
  return {SqlState::InvalidDatetimeFormat, "invalid input syntax for type {}: \"{}\"",
          type.sql_name(), text};
}

// False unless the text is a number as SQL prints it, and too short to lose a digit.
template <typename T>
bool set_short_number(std::string_view text, VectorBuilder& out, uint32_t row) {
  const size_t first = text.starts_with('-') ? 1 : 0;
  if (text.size() == first || text.size() > std::numeric_limits<T>::digits10) return false;
  const bool is_padded = text[first] == '0' && text.size() > first + 1 && text[first + 1] != '.';
  if (is_padded || !ascii::is_digit(text[first])) return false;
  T& value = out.values<T>()[row];
  if constexpr (std::is_integral_v<T>) {
    return std::from_chars(text.begin(), text.end(), value).ptr == text.end();
  } else {
    return fast_float::from_chars(text.begin(), text.end(), value, fast_float::fixed).ptr ==
           text.end();
  }
}

// pandas writes this where it has no time.
bool is_nan(std::string_view text) {
  return ascii::equal_ignoring_case(text, "nan");
}

}  // namespace

FieldParser::FieldParser(const ColumnReading& column, const TypingOptions& options,
                         const Settings& settings)
    : column_(column),
      options_(options),
      settings_(settings),
      parse_sql_(text_parser(column.type)) {
  if (column.spelling != ColumnReading::Spelling::Number || !options.missing.empty()) return;
  if (column.type.is(TypeId::Int8)) short_cut_ = set_short_number<int64_t>;
  if (column.type.is(TypeId::Float8) && column.decimal == DecimalMark::Point) {
    short_cut_ = set_short_number<double>;
  }
}

void FieldParser::parse_any(std::string_view text, VectorBuilder& out, uint32_t row,
                            bool is_number) {
  using Spelling = ColumnReading::Spelling;
  if (column_.spelling <= Spelling::Unseen) {
    if (column_.spelling == Spelling::Unseen) refuse_unexpected(ascii::trimmed(text));
    return parse_sql_(text, settings_, out, row);
  }
  text = ascii::trimmed(text);
  // In JSON, null is a value.
  const bool is_json = column_.type.is(TypeId::Jsonb) || column_.type.is(TypeId::Json);
  if (is_json ? text.empty() : options_.is_missing(text)) return out.set_null(row);
  if (column_.spelling == Spelling::Number) return parse_number(text, out, row, is_number);
  if (is_nan(text) && !is_json) return out.set_null(row);
  if (column_.spelling == Spelling::DateTime) return parse_date_time(text, out, row);
  if (column_.spelling == Spelling::Time) return parse_time(text, out, row);
  if (column_.type.is(TypeId::Interval) && !column_.is_declared) {
    check_nanoseconds(second_fraction(text).find_first_not_of('0', 6) != std::string_view::npos,
                      text);
  }
  parse_sql_(text, settings_, out, row);
}

void FieldParser::refuse_unexpected(std::string_view text) {
  const auto reads_as = [&](DecimalMark mark) {
    const std::optional<WrittenNumber> number = read_number(text, mark, plain_);
    return number && !number->is_code;
  };
  if (!reads_as(DecimalMark::Point) && !reads_as(DecimalMark::Comma) && !read_time_of_day(text) &&
      !read_date_time(text, DateOrder::Dmy) && !read_date_time(text, DateOrder::Mdy)) {
    return;
  }
  throw SqlError(SqlState::DatatypeMismatch,
                 "column \"{}\" has no values in the rows that decide its type", column_.name);
}

void FieldParser::parse_number(std::string_view text, VectorBuilder& out, uint32_t row,
                               bool is_number) {
  if (!is_plain_number(text, column_.decimal) && !is_non_finite(text)) {
    const std::optional<WrittenNumber> number = read_number(text, column_.decimal, plain_);
    const bool is_foreign =
        number && ((number->is_code && !is_number) ||
                   (!number->currency.empty() && number->currency != column_.currency));
    if (!number || (is_foreign && !column_.is_declared)) throw_invalid_input(text, column_.type);
    text = plain_;
  }
  parse_sql_(text, settings_, out, row);
  if (column_.is_declared || !column_.type.is(TypeId::Float8) ||
      float8_keeps_digits(text, out.values<double>()[row])) {
    return;
  }
  throw SqlError(SqlState::NumericValueOutOfRange, "\"{}\" has more digits than type {} holds",
                 text, column_.type.sql_name());
}

void FieldParser::parse_time(std::string_view text, VectorBuilder& out, uint32_t row) const {
  const std::optional<TimeOfDay> time = read_time_of_day(text);
  if (!time) throw invalid_time(text, TypeId::Time);
  if (column_.type.is(TypeId::Int8)) return out.set(row, time->micros * 1000 + time->nanos);
  check_nanoseconds(time->nanos != 0, text);
  out.set(row, time->micros);
}

void FieldParser::parse_date_time(std::string_view text, VectorBuilder& out, uint32_t row) const {
  const Type type = column_.type;
  const std::optional<DateTime> value = read_date_time(text, column_.date_order);
  if (!value && is_non_finite(text)) return parse_sql_(text, settings_, out, row);
  if (!value) throw invalid_time(text, type);
  const TimeOfDay time = value->time.value_or(TimeOfDay{});
  if (type.is(TypeId::Date)) {
    if (time.micros != 0 || time.nanos != 0) throw invalid_time(text, type);
    return out.set(row, value->days);
  }
  int64_t micros = value->days * micros_per_day + time.micros;
  if (value->seconds_east) {
    if (type.is_timestamp() && !type.is_timestamptz()) throw invalid_time(text, type);
    micros -= *value->seconds_east * micros_per_second;
  } else if (type.is_timestamptz()) {
    micros = settings_.time_zone->to_instant(micros);
  }
  const bool in_nanos = type.has_nanoseconds() || type.is(TypeId::Int8);
  if (!in_nanos) check_nanoseconds(time.nanos != 0, text);
  const Int128 ticks = in_nanos ? Nanos::ticks_of(micros) + time.nanos : micros;
  if (in_nanos ? Nanos::is_in_range(ticks) : Micros::is_in_range(ticks)) {
    return out.set(row, static_cast<int64_t>(ticks));
  }
  throw SqlError(SqlState::DatetimeFieldOverflow, "timestamp out of range: \"{}\"", text)
      .with_hint(in_nanos ? "Nanoseconds cover the years 1678 to 2261. To read microseconds, add "
                            "nanoseconds => 'truncate'."
                          : "");
}

void FieldParser::check_nanoseconds(bool has_any, std::string_view text) const {
  if (!has_any || options_.nanoseconds == Nanoseconds::Truncate) return;
  const std::string kept =
      column_.type.is(TypeId::Time)
          ? option_text("nanoseconds", "bigint")
          : option_text("types", fmt::format("{} {}(9)", column_.name, column_.type.name()));
  throw SqlError(SqlState::DatetimeFieldOverflow, "time \"{}\" has digits below the microsecond",
                 text)
      .with_detail("Dropping them can change which rows an ASOF join matches.")
      .with_hint(fmt::format("Add {} to keep them, or nanoseconds => 'truncate'.", kept));
}

SqlError FieldParser::explained(const SqlError& error, std::string_view place,
                                std::string_view text) const {
  const SqlError located =
      error.with_context(fmt::format("{}, column {}: \"{}\"", place, column_.name, excerpt(text)));
  if (!error.hint().empty()) return located;
  const std::string as_text = option_text("types", column_.name + " text");
  text = ascii::trimmed(text);
  // Suggest a missing-value mark only for text such as "#DIV/0!" or "0000-00-00". Any digit but
  // zero may be data, which that would discard.
  const bool is_word = text.find_first_of("123456789,") == std::string_view::npos &&
                       !std::ranges::all_of(text, ascii::is_digit);
  if (is_word && !is_non_finite(text)) {
    std::vector<std::string> marks = options_.missing;
    marks.push_back(excerpt(text));
    return located.with_hint(
        fmt::format("If it marks a missing value, add {}. To keep it, add {}.",
                    option_text("missing", fmt::format("{}", fmt::join(marks, ", "))), as_text));
  }
  if (column_.is_declared) return located;
  return located.with_hint(
      column_.is_from_all_rows
          ? fmt::format("Add {}.", as_text)
          : fmt::format("Add detect_all => true to judge types by every row, or {}.", as_text));
}

}  // namespace asofdb
