#include "executor/formats/parquet/file_column.h"

#include <limits>

#include "common/types/datetime/calendar.h"
#include "common/types/nested/json.h"
#include "common/types/numeric/numeric.h"
#include "common/types/text_form.h"

namespace asofdb::parquet {
namespace {

constexpr size_t int96_bytes = 12;
constexpr int64_t nanos_per_micro = 1000;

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

[[noreturn]] void throw_out_of_range(Type type) {
  throw SqlError(
      type.is_number() ? SqlState::NumericValueOutOfRange : SqlState::DatetimeFieldOverflow,
      "{} out of range", type.declaration());
}

template <typename T>
T narrowed(Int128 value, Type type) {
  if (static_cast<T>(value) != value) throw_out_of_range(type);
  return static_cast<T>(value);
}

// DuckDB's infinities are the greatest value and its negation.
template <typename T>
std::optional<T> as_infinity(T value) {
  constexpr T greatest = std::numeric_limits<T>::max();
  if (value == greatest) return greatest;
  return value == -greatest ? std::optional(std::numeric_limits<T>::min()) : std::nullopt;
}

int32_t date_from_unix_days(int32_t days) {
  if (const std::optional<int32_t> infinity = as_infinity(days)) return *infinity;
  if (!is_date_in_range(days + unix_epoch_days)) throw_out_of_range(TypeId::Date);
  return static_cast<int32_t>(days + unix_epoch_days);
}

Interval interval_from_bytes(std::string_view bytes) {
  const auto part = [&](size_t index) { return unaligned::load<uint32_t>(&bytes[4 * index]); };
  return {int64_t{part(2)} * 1000, static_cast<int32_t>(part(1)), static_cast<int32_t>(part(0))};
}

Int128 uuid_from_bytes(std::string_view bytes) {
  const auto value = unaligned::byte_swapped(unaligned::load<UInt128>(&bytes[0]));
  return static_cast<Int128>(value ^ UInt128{1} << 127);
}

template <typename ValueAt>
void fill_rows(const PhysicalValues& values, VectorBuilder& out, ValueAt value_at) {
  auto* slots = out.values<decltype(value_at(0))>();
  for (uint32_t i = 0, size = values.size(); i < size; ++i) slots[i] = value_at(i);
}

}  // namespace

FileColumn::FileColumn(const SchemaElement& element, size_t leaf, Nanoseconds nanoseconds)
    : name_(element.name),
      leaf_(leaf),
      nanoseconds_(nanoseconds),
      is_optional_(element.repetition == Repetition::Optional) {
  if (!element.__isset.type || element.child_count > 0 ||
      element.repetition == Repetition::Repeated) {
    unsupported_kind_ = "a list, map or struct";
    return;
  }
  layout_ = layout_of(element);
  choose_type(logical_type_of(element),
              element.__isset.converted_type && element.converted_type == ConvertedType::Interval);
}

void FileColumn::choose_type(const LogicalType& logical, bool is_interval) {
  switch (layout_.type) {
    case PhysicalType::Boolean: type_ = TypeId::Bool; return;
    case PhysicalType::Float: type_ = TypeId::Float4; return;
    case PhysicalType::Double: type_ = TypeId::Float8; return;
    case PhysicalType::Int96: {
      ClockType clock;
      clock.unit.__isset.nanos = true;
      return choose_clock(clock, TypeId::Timestamp);
    }
    default: break;
  }
  if (logical.__isset.decimal) return choose_decimal(logical.decimal);
  if (layout_.type != PhysicalType::Int32 && layout_.type != PhysicalType::Int64) {
    return choose_bytes(logical, is_interval);
  }
  if (logical.__isset.time) return choose_clock(logical.time, TypeId::Time);
  if (logical.__isset.timestamp) {
    return choose_clock(logical.timestamp,
                        logical.timestamp.is_utc ? TypeId::TimestampTz : TypeId::Timestamp);
  }
  choose_integer(logical);
}

void FileColumn::choose_integer(const LogicalType& logical) {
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

void FileColumn::choose_clock(const ClockType& clock, TypeId type) {
  const auto& unit = clock.unit.__isset;
  nanos_per_unit_ = unit.nanos ? 1 : unit.millis ? 1'000'000 : nanos_per_micro;
  type_ = unit.nanos && nanoseconds_ == Nanoseconds::Bigint ? TypeId::Int8 : type;
}

void FileColumn::choose_decimal(const DecimalType& decimal) {
  expect_valid(decimal.precision > 0 && decimal.scale >= 0 && decimal.scale <= decimal.precision,
               "a decimal has a bad precision");
  if (decimal.precision > max_numeric_digits) {
    unsupported_kind_ = "a decimal of more than 38 digits";
  } else {
    type_ = numeric_of_precision(decimal.precision, decimal.scale);
  }
}

void FileColumn::choose_bytes(const LogicalType& logical, bool is_interval) {
  const auto& is = logical.__isset;
  if (is.half_float) {
    unsupported_kind_ = "a 16-bit float";
  } else if (is.uuid && layout_.width == sizeof(Int128)) {
    type_ = TypeId::Uuid;
  } else if (is_interval && layout_.width == 3 * sizeof(uint32_t)) {
    type_ = TypeId::Interval;
  } else {
    type_ = is.json ? TypeId::Json : is.text || is.enumeration ? TypeId::Text : TypeId::Bytea;
  }
}

bool FileColumn::has_sql_order() const {
  return layout_.type != PhysicalType::Int96 && !type_.is(TypeId::Interval) && type_.is_orderable();
}

void FileColumn::check_supported() const {
  if (!unsupported_kind_) return;
  throw SqlError(SqlState::FeatureNotSupported,
                 "Parquet column \"{}\" is {}, which is not supported", name_, unsupported_kind_)
      .with_hint("Select only the other columns.");
}

int64_t FileColumn::integer_at(const PhysicalValues& values, uint32_t index) const {
  if (layout_.type == PhysicalType::Int64) return values.number<int64_t>(index);
  return is_unsigned_ ? int64_t{values.number<uint32_t>(index)} : values.number<int32_t>(index);
}

Int128 FileColumn::decimal_at(const PhysicalValues& values, uint32_t index) const {
  if (is_unsigned_) return values.number<uint64_t>(index);
  const Int128 limit = powers_of_ten[type_.digits];
  Int128 value = 0;
  if (layout_.type == PhysicalType::Int32 || layout_.type == PhysicalType::Int64) {
    value = integer_at(values, index);
  } else {
    const std::string_view bytes = values.bytes(index);
    if (!bytes.empty() && static_cast<int8_t>(bytes[0]) < 0) value = -1;
    for (const char byte : bytes) {
      if (value >> 119 != value >> 127) throw_out_of_range(type_);
      value = value * 256 + static_cast<uint8_t>(byte);
    }
  }
  if (value >= limit || value <= -limit) throw_out_of_range(type_);
  return value;
}

// From midnight for a time, and from 1970 for a timestamp.
Int128 FileColumn::clock_units_at(const PhysicalValues& values, uint32_t index) const {
  if (layout_.type != PhysicalType::Int96) return integer_at(values, index);
  const std::string_view bytes = values.bytes(index);
  const int64_t days = unaligned::load<int32_t>(&bytes[8]) + julian_epoch_days - unix_epoch_days;
  return Int128{days} * micros_per_day * nanos_per_micro + unaligned::load<int64_t>(&bytes[0]);
}

Int128 FileColumn::to_micros(Int128 units) const {
  if (nanos_per_unit_ != 1) return nanos_per_unit_ == nanos_per_micro ? units : units * 1000;
  // Dividing 64 bits is several times as fast.
  const bool is_narrow = units == static_cast<int64_t>(units);
  const Int128 micros =
      is_narrow ? Int128{static_cast<int64_t>(units) / nanos_per_micro} : units / nanos_per_micro;
  const Int128 rest = units - micros * nanos_per_micro;
  if (rest != 0 && nanoseconds_ != Nanoseconds::Truncate) {
    throw SqlError(SqlState::DatetimeFieldOverflow,
                   "column \"{}\" has times with digits below the microsecond", name_)
        .with_detail("Dropping them can change which rows an ASOF join matches.")
        .with_hint(
            "Set the option nanoseconds to 'truncate' to drop them, or to 'bigint' to count "
            "nanoseconds, as in read_parquet('path', nanoseconds => 'bigint').");
  }
  return rest < 0 ? micros - 1 : micros;
}

int64_t FileColumn::timestamp_at(const PhysicalValues& values, uint32_t index) const {
  const Int128 units = clock_units_at(values, index);
  if (layout_.type == PhysicalType::Int64) {
    if (const auto infinity = as_infinity(static_cast<int64_t>(units))) return *infinity;
  }
  const Int128 micros = to_micros(units) + unix_epoch_micros;
  if (!is_timestamp_in_range(micros)) throw_out_of_range(type_);
  return static_cast<int64_t>(micros);
}

void FileColumn::convert_bytes(const PhysicalValues& values, VectorBuilder& out) const {
  for (uint32_t i = 0; i < values.size(); ++i) {
    const std::string_view bytes = values.bytes(i);
    if (type_.id != TypeId::Bytea) check_utf8(bytes);
    if (type_.id == TypeId::Json) check_json(bytes);
    out.set_string(i, bytes);
  }
}

void FileColumn::convert(const PhysicalValues& values, VectorBuilder& out) const {
  const auto fill = [&](auto value_at) { fill_rows(values, out, value_at); };
  switch (type_.id) {
    case TypeId::Bool: return fill([&](uint32_t i) { return values.number<int8_t>(i) != 0; });
    case TypeId::Int2:
      return fill([&](uint32_t i) { return narrowed<int16_t>(integer_at(values, i), type_); });
    case TypeId::Int4:
    case TypeId::Float4: return fill([&](uint32_t i) { return values.number<int32_t>(i); });
    case TypeId::Float8: return fill([&](uint32_t i) { return values.number<int64_t>(i); });
    case TypeId::Int8:
      return fill([&](uint32_t i) { return narrowed<int64_t>(clock_units_at(values, i), type_); });
    case TypeId::Numeric:
      if (type_.layout() == Layout::I128)
        return fill([&](uint32_t i) { return decimal_at(values, i); });
      return fill([&](uint32_t i) { return static_cast<int64_t>(decimal_at(values, i)); });
    case TypeId::Date:
      return fill([&](uint32_t i) { return date_from_unix_days(values.number<int32_t>(i)); });
    case TypeId::Time:
      return fill([&](uint32_t i) {
        const Int128 micros = to_micros(integer_at(values, i));
        if (micros < 0 || micros > micros_per_day) throw_out_of_range(type_);
        return static_cast<int64_t>(micros);
      });
    case TypeId::Timestamp:
    case TypeId::TimestampTz: return fill([&](uint32_t i) { return timestamp_at(values, i); });
    case TypeId::Uuid: return fill([&](uint32_t i) { return uuid_from_bytes(values.bytes(i)); });
    case TypeId::Interval:
      return fill([&](uint32_t i) { return interval_from_bytes(values.bytes(i)); });
    default: return convert_bytes(values, out);
  }
}

}  // namespace asofdb::parquet
