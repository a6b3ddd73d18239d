#include "executor/formats/parquet/output_column.h"

#include <algorithm>

#include "common/types/bytes.h"
#include "common/types/datetime/calendar.h"
#include "common/types/numeric/numeric.h"
#include "common/types/text_form.h"

namespace asofdb::parquet {
namespace {

Type stored_type_for(Type type) {
  if (type.is_array) return TypeId::Text;
  switch (type.id) {
    case TypeId::Numeric:
      return type.is_fixed_numeric() ? type : Type::fixed_numeric(max_numeric_digits, 0);
    case TypeId::ObjectId: return TypeId::Int8;
    case TypeId::Bool:
    case TypeId::Int2:
    case TypeId::Int4:
    case TypeId::Int8:
    case TypeId::Float4:
    case TypeId::Float8:
    case TypeId::Bytea:
    case TypeId::Date:
    case TypeId::Time:
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
    case TypeId::Uuid: return type;
    default: return TypeId::Text;
  }
}

PhysicalType::type physical_type_for(Layout layout) {
  switch (layout) {
    case Layout::I8: return PhysicalType::Boolean;
    case Layout::I16:
    case Layout::I32: return PhysicalType::Int32;
    case Layout::I64: return PhysicalType::Int64;
    case Layout::I128: return PhysicalType::FixedByteArray;
    case Layout::F32: return PhysicalType::Float;
    case Layout::F64: return PhysicalType::Double;
    default: return PhysicalType::ByteArray;
  }
}

ClockType clock_in_micros(bool is_utc) {
  ClockType clock;
  clock.is_utc = is_utc;
  clock.unit.__set_micros({});
  return clock;
}

// Older readers know only the converted type, whose clocks are all in UTC.
void annotate(Type type, SchemaElement& element) {
  LogicalType logical;
  switch (type.id) {
    case TypeId::Int2: return element.__set_converted_type(ConvertedType::Int16);
    case TypeId::Text:
      logical.__set_text({});
      element.__set_converted_type(ConvertedType::Utf8);
      break;
    case TypeId::Date:
      logical.__set_date({});
      element.__set_converted_type(ConvertedType::Date);
      break;
    case TypeId::Numeric:
      logical.__isset.decimal = true;
      logical.decimal.precision = std::max(type.digits, type.scale);
      logical.decimal.scale = type.scale;
      element.__set_converted_type(ConvertedType::Decimal);
      element.__set_precision(logical.decimal.precision);
      element.__set_scale(type.scale);
      break;
    case TypeId::Time: logical.__set_time(clock_in_micros(false)); break;
    case TypeId::Timestamp: logical.__set_timestamp(clock_in_micros(false)); break;
    case TypeId::TimestampTz:
      logical.__set_timestamp(clock_in_micros(true));
      element.__set_converted_type(ConvertedType::TimestampMicros);
      break;
    case TypeId::Uuid: logical.__set_uuid({}); break;
    default: return;
  }
  element.__set_logical_type(logical);
}

Vector to_text(const Vector& values, const Settings& settings, MemoryPool* pool) {
  const TextPrinter print = text_printer(values.type());
  VectorBuilder out(TypeId::Text, values.size(), pool);
  std::string text;
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) {
      out.set_null(row);
      continue;
    }
    text.clear();
    print(values, row, settings, text);
    out.set_string(row, text);
  }
  return out.finish();
}

template <typename T, typename Stored = T>
void append_number(const Vector& values, uint32_t row, std::string& out) {
  unaligned::append<Stored>(out, values.at<T>(row));
}

// The infinities are written as DuckDB writes them.
template <typename T, int64_t unix_epoch>
void append_since_1970(const Vector& values, uint32_t row, std::string& out) {
  constexpr T greatest = std::numeric_limits<T>::max();
  const T value = values.at<T>(row);
  T stored = value == greatest ? greatest : -greatest;
  if (value != greatest && value != std::numeric_limits<T>::min() &&
      __builtin_sub_overflow(value, unix_epoch, &stored)) {
    throw SqlError(SqlState::DatetimeFieldOverflow, "timestamp is too late for Parquet");
  }
  unaligned::append(out, stored);
}

template <typename T>
void append_decimal(const Vector& values, uint32_t row, std::string& out) {
  const T value = values.at<T>(row);
  if (value == fixed_nan<T>) {
    throw SqlError(SqlState::NumericValueOutOfRange, "a Parquet decimal cannot hold NaN")
        .with_hint("Cast the column to float8 or text.");
  }
  unaligned::append(out, sizeof(T) == sizeof(Int128) ? unaligned::byte_swapped(value) : value);
}

void append_uuid(const Vector& values, uint32_t row, std::string& out) {
  unaligned::append_big_endian(out, values.at<UInt128>(row) ^ UInt128{1} << 127);
}

void append_string(const Vector& values, uint32_t row, std::string& out) {
  out += values.string_at(row);
}

}  // namespace

OutputColumn::OutputColumn(NamedType column)
    : name_(std::move(column.name)),
      stored_type_(stored_type_for(column.type)),
      needs_scale_(column.type.is(TypeId::Numeric) && !column.type.is_fixed_numeric()) {}

SchemaElement OutputColumn::schema() const {
  SchemaElement element;
  element.name = name_;
  element.__set_repetition(Repetition::Optional);
  element.__set_type(physical_type_for(stored_type_.layout()));
  if (element.type == PhysicalType::FixedByteArray) element.__set_type_length(sizeof(Int128));
  annotate(stored_type_, element);
  return element;
}

Vector OutputColumn::to_stored(const Vector& values, const Settings& settings, MemoryPool* pool) {
  const Type type = values.type();
  if (type.is(TypeId::Numeric) && !type.is_fixed_numeric()) return to_decimals(values, pool);
  if (stored_type_.is(TypeId::Text) && !type.is_text_like()) return to_text(values, settings, pool);
  return values.retyped(stored_type_);
}

Vector OutputColumn::to_decimals(const Vector& values, MemoryPool* pool) {
  for (uint32_t row = 0; needs_scale_ && row < values.size(); ++row) {
    if (values.is_null(row)) continue;
    const int scale = std::min(numeric_at(values, row).scale, max_numeric_digits);
    stored_type_.scale = std::max<uint8_t>(stored_type_.scale, scale);
  }
  needs_scale_ = false;
  const int scale = stored_type_.scale;
  VectorBuilder out(stored_type_, values.size(), pool);
  for (uint32_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) {
      out.set_null(row);
      continue;
    }
    const Numeric value = numeric_at(values, row);
    const Numeric scaled = value.rounded(scale);
    if (!value.is_finite() || scaled.is_long() || scaled != value) {
      throw SqlError(SqlState::NumericValueOutOfRange,
                     "value {} does not fit the Parquet type decimal(38,{})", value.to_string(),
                     scale)
          .with_hint("Cast the column to a numeric with a precision and scale, or to float8.");
    }
    out.set(row, scaled.coefficient);
  }
  return out.finish();
}

OutputColumn::Appender OutputColumn::appender() const {
  switch (stored_type_.id) {
    case TypeId::Bool: return append_number<int8_t>;
    case TypeId::Int2: return append_number<int16_t, int32_t>;
    case TypeId::Int4:
    case TypeId::Float4: return append_number<int32_t>;
    case TypeId::Int8:
    case TypeId::Time:
    case TypeId::Float8: return append_number<int64_t>;
    case TypeId::Date: return append_since_1970<int32_t, unix_epoch_days>;
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return append_since_1970<int64_t, unix_epoch_micros>;
    case TypeId::Numeric:
      return stored_type_.layout() == Layout::I64 ? append_decimal<int64_t>
                                                  : append_decimal<Int128>;
    case TypeId::Uuid: return append_uuid;
    default: return append_string;
  }
}

}  // namespace asofdb::parquet
