#include "executor/formats/csv/csv_column.h"

#include <algorithm>

#include "common/types/ascii.h"
#include "common/types/datetime/calendar.h"
#include "common/types/datetime/datetime_text.h"
#include "common/types/scalars/number_text.h"
#include "executor/formats/csv/kept_digits.h"

namespace asofdb {
namespace {

// Most numbers need no respelling.
bool is_plain_number(std::string_view text, DecimalMark mark) {
  return std::ranges::all_of(text, [mark](char c) {
    return ascii::is_digit(c) || c == '-' || (c == '.' && mark == DecimalMark::Point);
  });
}

void check_digits(std::string_view number, VectorBuilder& out, uint32_t row) {
  const Type type = out.type();
  if (!type.is(TypeId::Float8) || float8_keeps_digits(number, out.values<double>()[row])) return;
  throw SqlError(SqlState::NumericValueOutOfRange, "\"{}\" has more digits than type {} holds",
                 number, type.sql_name());
}

int64_t to_unix_nanoseconds(int64_t timestamp, int32_t nanos, std::string_view text) {
  const Int128 exact = Int128{timestamp - unix_epoch_micros} * 1000 + nanos;
  if (exact != static_cast<int64_t>(exact)) {
    throw SqlError(SqlState::NumericValueOutOfRange,
                   "timestamp \"{}\" is out of range for nanoseconds in a bigint", text);
  }
  return static_cast<int64_t>(exact);
}

}  // namespace

FieldParser::FieldParser(const CsvColumn& column, Nanoseconds nanoseconds, const Settings& settings)
    : column_(column),
      nanoseconds_(nanoseconds),
      settings_(settings),
      parse_sql_(text_parser(column.type)) {}

void FieldParser::parse(std::string_view text, VectorBuilder& out, uint32_t row) {
  switch (column_.spelling) {
    case CsvColumn::Spelling::Number:
    case CsvColumn::Spelling::ExactNumber:
      if (!is_plain_number(text, column_.decimal)) {
        if (!read_number(text, column_.decimal, plain_)) throw_invalid_input(text, column_.type);
        text = plain_;
      }
      parse_sql_(text, settings_, out, row);
      if (column_.spelling == CsvColumn::Spelling::ExactNumber) check_digits(text, out, row);
      return;
    case CsvColumn::Spelling::Time: {
      const std::optional<TimeOfDay> time = read_time_of_day(text);
      if (!time || time->seconds_east) throw_invalid_input(text, column_.type);
      check_nanoseconds(*time, text);
      const bool in_nanos = column_.type.is(TypeId::Int8);
      return out.set<int64_t>(row, in_nanos ? time->micros * 1000 + time->nanos : time->micros);
    }
    case CsvColumn::Spelling::DateTime:
      if (parse_date_time(text, out, row)) return;
      throw SqlError(SqlState::InvalidDatetimeFormat, "invalid input syntax for type {}: \"{}\"",
                     column_.type.sql_name(), text);
    default: break;
  }
  parse_sql_(text, settings_, out, row);
}

void FieldParser::check_nanoseconds(const TimeOfDay& time, std::string_view text) const {
  if (time.nanos == 0 || nanoseconds_ == Nanoseconds::Truncate || column_.type.is(TypeId::Int8)) {
    return;
  }
  throw SqlError(SqlState::DatetimeFieldOverflow, "time \"{}\" has digits below the microsecond",
                 text)
      .with_detail("Dropping them can change which rows an ASOF join matches.")
      .with_hint("Add nanoseconds => 'truncate' to drop them, or 'bigint' to count nanoseconds.");
}

bool FieldParser::parse_date_time(std::string_view text, VectorBuilder& out, uint32_t row) const {
  const std::optional<DateTime> value = read_date_time(text, column_.date_order);
  if (!value) return false;
  const TimeOfDay time = value->time.value_or(TimeOfDay{});
  if (column_.type.is(TypeId::Date)) {
    out.set(row, value->days);
    return time.micros == 0 && time.nanos == 0;
  }
  check_nanoseconds(time, text);
  int64_t timestamp = value->days * micros_per_day + time.micros;
  if (time.seconds_east) {
    if (column_.type.is(TypeId::Timestamp)) return false;
    timestamp -= *time.seconds_east * micros_per_second;
  } else if (column_.type.is(TypeId::TimestampTz)) {
    std::string local;
    append_timestamp(timestamp, nullptr, local);
    timestamp = parse_timestamptz(local, settings_);
  }
  const bool in_nanos = column_.type.is(TypeId::Int8);
  out.set(row, in_nanos ? to_unix_nanoseconds(timestamp, time.nanos, text) : timestamp);
  return true;
}

}  // namespace asofdb
