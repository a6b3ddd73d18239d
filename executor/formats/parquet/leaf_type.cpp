#include "executor/formats/parquet/leaf_type.h"

#include <algorithm>

#include "common/settings.h"
#include "common/types/numeric/numeric.h"

namespace asofdb::parquet {
namespace {

constexpr size_t int96_bytes = 12;
// The most that a numeric can be declared with.
constexpr int max_decimal_precision = 1000;

PhysicalLayout layout_of(const SchemaElement& element) {
  switch (element.type) {
    case PhysicalType::Boolean: return {element.type, 1};
    case PhysicalType::Int32:
    case PhysicalType::Float: return {element.type, 4};
    case PhysicalType::Int64:
    case PhysicalType::Double: return {element.type, 8};
    case PhysicalType::Int96: return {element.type, int96_bytes};
    case PhysicalType::ByteArray: return {element.type, 0};
    default:
      expect_valid(element.type == PhysicalType::FixedByteArray && element.type_length > 0,
                   "a column has an unknown type");
      return {element.type, static_cast<size_t>(element.type_length)};
  }
}

LogicalType logical_type_of(const SchemaElement& element) {
  LogicalType logical = element.logical_type;
  if (element.__isset.logical_type || !element.__isset.converted_type) return logical;
  const ConvertedType::type converted = element.converted_type;
  const auto is_between = [converted](ConvertedType::type first, ConvertedType::type last) {
    return converted >= first && converted <= last;
  };
  logical.__isset.text = converted == ConvertedType::Utf8 || converted == ConvertedType::Enum;
  logical.__isset.json = converted == ConvertedType::Json;
  logical.__isset.date = converted == ConvertedType::Date;
  logical.__isset.decimal = converted == ConvertedType::Decimal;
  logical.decimal.precision = element.precision;
  logical.decimal.scale = element.scale;
  logical.__isset.time = is_between(ConvertedType::TimeMillis, ConvertedType::TimeMicros);
  logical.time.unit.__isset.millis = converted == ConvertedType::TimeMillis;
  logical.__isset.timestamp =
      is_between(ConvertedType::TimestampMillis, ConvertedType::TimestampMicros);
  logical.timestamp.unit.__isset.millis = converted == ConvertedType::TimestampMillis;
  logical.timestamp.is_utc = true;
  if (is_between(ConvertedType::UInt8, ConvertedType::Int64)) {
    logical.__isset.integer = true;
    logical.integer.bits = static_cast<int8_t>(8 << (converted - ConvertedType::UInt8) % 4);
    logical.integer.is_signed = converted >= ConvertedType::Int8;
  }
  return logical;
}

Type numeric_of_precision(int precision, int scale) {
  constexpr int typmod_header = 4;
  return Type::declared(TypeId::Numeric, (precision << 16 | scale) + typmod_header);
}

ClockUnit unit_of_clock(const ClockType& clock) {
  const auto& is = clock.unit.__isset;
  return is.nanos ? ClockUnit::Nanos : is.millis ? ClockUnit::Millis : ClockUnit::Micros;
}

// Of a second, in a type of time.
int digits_of_time(Type type) {
  constexpr int32_t precision_bits = 0xffff;
  return std::min(type.typmod & precision_bits, type.has_nanoseconds() ? 9 : 6);
}

}  // namespace

LeafType::LeafType(const SchemaElement& element, const LeafHints& hints, Nanoseconds nanoseconds)
    : layout_(layout_of(element)), nanoseconds_(nanoseconds), has_days_(hints.note.has_days) {
  choose_type(logical_type_of(element), hints,
              element.__isset.converted_type && element.converted_type == ConvertedType::Interval);
  is_always_null_ = element.logical_type.__isset.always_null;
  if (hints.note.spelled_type && type_.is(TypeId::Text)) {
    type_ = *hints.note.spelled_type;
    is_spelled_ = true;
  }
}

void LeafType::choose_type(const LogicalType& logical, const LeafHints& hints, bool is_interval) {
  switch (layout_.type) {
    case PhysicalType::Boolean: type_ = TypeId::Bool; return;
    case PhysicalType::Float: type_ = TypeId::Float4; return;
    case PhysicalType::Double: type_ = TypeId::Float8; return;
    case PhysicalType::Int96:
      choose_clock(ClockUnit::Nanos, TypeId::Timestamp);
      if (hints.int96_unit == ClockUnit::Nanos || !unit_) return;
      type_ = TypeId::Timestamp;
      return keep_digits(digits_of_time(type_));
    default: break;
  }
  if (logical.__isset.decimal) return choose_decimal(logical.decimal);
  if (!layout_.is_integer()) return choose_bytes(logical, is_interval);
  if (logical.__isset.time) return choose_clock(unit_of_clock(logical.time), TypeId::Time);
  if (logical.__isset.timestamp) {
    return choose_clock(unit_of_clock(logical.timestamp),
                        logical.timestamp.is_utc ? TypeId::TimestampTz : TypeId::Timestamp);
  }
  if (hints.duration_unit) return choose_clock(*hints.duration_unit, TypeId::Interval);
  choose_integer(logical);
}

void LeafType::choose_integer(const LogicalType& logical) {
  is_unsigned_ = logical.__isset.integer && !logical.integer.is_signed;
  const int bits = logical.__isset.integer ? logical.integer.bits + (is_unsigned_ ? 1 : 0) : 32;
  if (layout_.type == PhysicalType::Int64) {
    type_ = is_unsigned_ ? numeric_of_precision(20, 0) : TypeId::Int8;
  } else if (logical.__isset.date) {
    type_ = TypeId::Date;
  } else {
    type_ = bits <= 16 ? TypeId::Int2 : bits <= 32 ? TypeId::Int4 : TypeId::Int8;
  }
}

void LeafType::choose_clock(ClockUnit unit, Type type) {
  if (unit == ClockUnit::Nanos && nanoseconds_ == Nanoseconds::Bigint) {
    type_ = TypeId::Int8;
    return;
  }
  unit_ = unit;
  const bool has_nanoseconds = unit == ClockUnit::Nanos && nanoseconds_ != Nanoseconds::Truncate;
  type_ = has_nanoseconds ? type.in_nanoseconds() : type;
  keep_digits(digits_of_time(type_));
}

void LeafType::keep_digits(int digits) {
  const int stored_digits = fraction_digits(*unit_);
  const int kept_digits = std::min(digits, stored_digits);
  units_per_step_ = static_cast<int64_t>(powers_of_ten[stored_digits - kept_digits]);
  ticks_per_step_ = static_cast<int64_t>(powers_of_ten[digits_of_time(type_) - kept_digits]);
}

void LeafType::choose_decimal(const DecimalType& decimal) {
  expect_valid(decimal.precision > 0 && decimal.scale >= 0 && decimal.scale <= decimal.precision,
               "a decimal has a bad precision");
  decimal_precision_ = decimal.precision;
  decimal_scale_ = decimal.scale;
  if (decimal.precision > max_decimal_precision) {
    unsupported_kind_ = "decimals of more than 1000 digits";
  } else {
    type_ = numeric_of_precision(decimal.precision, decimal.scale);
  }
}

void LeafType::choose_bytes(const LogicalType& logical, bool is_interval) {
  const auto& is = logical.__isset;
  if (is.half_float && layout_.width == sizeof(uint16_t)) {
    type_ = TypeId::Float4;
  } else if (is.uuid && layout_.width == sizeof(Int128)) {
    type_ = TypeId::Uuid;
  } else if (is_interval && layout_.width == 3 * sizeof(uint32_t)) {
    type_ = TypeId::Interval;
  } else {
    type_ = is.json ? TypeId::Json : is.text || is.enumeration ? TypeId::Text : TypeId::Bytea;
  }
}

bool LeafType::has_sql_order() const {
  if (layout_.type == PhysicalType::Int96 || is_spelled_) return false;
  return type_.is_interval() ? unit_.has_value() : type_.is_orderable();
}

void LeafType::read_into(Type target) {
  if (is_always_null_) {
    type_ = target;
    return;
  }
  if (type_.is(TypeId::Bytea) && !target.is(TypeId::Bytea)) {
    const bool is_uuid = target.is(TypeId::Uuid) && layout_.width == sizeof(Int128);
    type_ = is_uuid ? TypeId::Uuid : TypeId::Text;
  }
  if (!unit_ || !is_read_as_time(target) || target.is_array) return;
  if (layout_.type == PhysicalType::Int96 && target.is_timestamptz()) type_ = TypeId::TimestampTz;
  type_ = target.has_nanoseconds() ? type_.in_nanoseconds() : type_.in_microseconds();
  keep_digits(std::min(digits_of_time(target), digits_of_time(type_)));
}

}  // namespace asofdb::parquet
