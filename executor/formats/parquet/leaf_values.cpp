// LeafType's conversions of stored values to SQL values.

#include <bit>
#include <cstring>
#include <limits>

#include "common/types/datetime/precision.h"
#include "common/types/numeric/wide_numeric.h"
#include "common/types/scalars/byte_text.h"
#include "common/types/text_form.h"
#include "executor/formats/parquet/leaf_type.h"

namespace asofdb::parquet {
namespace {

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
  return {int64_t{part(2)} * 1000, narrowed<int32_t>(part(1), TypeId::Interval),
          narrowed<int32_t>(part(0), TypeId::Interval)};
}

Int128 load_big_endian(const char* bytes) {
  const auto half = [](const char* at) { return __builtin_bswap64(unaligned::load<uint64_t>(at)); };
  return static_cast<Int128>(UInt128{half(bytes)} << 64 | half(bytes + sizeof(uint64_t)));
}

Int128 uuid_from_bytes(std::string_view bytes) {
  return load_big_endian(&bytes.front()) ^ uuid_order_bit;
}

// A decimal is big-endian two's complement. This drops the bytes that only repeat its sign.
std::string_view without_sign_padding(std::string_view bytes) {
  while (bytes.size() > 1 && static_cast<int8_t>(bytes[0]) == static_cast<int8_t>(bytes[1]) >> 7) {
    bytes.remove_prefix(1);
  }
  return bytes;
}

Int128 decimal_from_bytes(std::string_view bytes, Type type) {
  if (bytes.size() > sizeof(Int128)) bytes = without_sign_padding(bytes);
  if (bytes.size() > sizeof(Int128)) throw_out_of_range(type);
  if (bytes.empty()) return 0;
  return load_big_endian(&bytes.front()) >> 8 * (sizeof(Int128) - bytes.size());
}

mpz_class wide_decimal_from_bytes(std::string_view bytes) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), bytes.size(), 1, 1, 1, 0, bytes.data());
  if (!bytes.empty() && static_cast<int8_t>(bytes[0]) < 0)
    value -= mpz_class(1) << 8 * bytes.size();
  return value;
}

// Moved into a float's fields, the exponent is too small by the difference of the two biases.
float float_from_half(uint16_t half) {
  constexpr uint32_t half_exponent = 0x7c00;
  constexpr uint32_t float_exponent = 0x7f800000;
  const uint32_t magnitude = (half & 0x7fffU) << 13;
  const float value = (half & half_exponent) == half_exponent
                          ? std::bit_cast<float>(magnitude | float_exponent)
                          : std::bit_cast<float>(magnitude) * 0x1p112F;
  return half >> 15 == 0 ? value : -value;
}

[[noreturn]] void throw_lost_digits() {
  throw SqlError(SqlState::DatetimeFieldOverflow,
                 "a value has more digits of a second than its column holds")
      .with_detail("Dropping them can change which rows an ASOF join matches.")
      .with_hint(
          "Set the option nanoseconds to 'truncate' to drop them, or to 'bigint' to count "
          "nanoseconds. A column declared as timestamp(9), timestamptz(9) or interval(9) keeps "
          "them.");
}

template <typename T>
void copy_as_stored(const PhysicalValues& values, VectorBuilder& out) {
  if (values.count > 0) std::memcpy(out.values<T>(), values.fixed, values.count * sizeof(T));
}

template <typename ValueAt>
void fill_rows(uint32_t count, VectorBuilder& out, ValueAt value_at) {
  auto* __restrict slots = out.values<decltype(value_at(0))>();
  for (uint32_t i = 0; i < count; ++i) slots[i] = value_at(i);
}

template <typename Stored, typename Convert>
void fill_from(const PhysicalValues& values, VectorBuilder& out, Convert convert) {
  fill_rows(values.count, out, [convert, stored = values.fixed](size_t i) {
    return convert(unaligned::load<Stored>(stored + i * sizeof(Stored)));
  });
}

template <typename Convert>
void fill_from_bytes(const PhysicalValues& values, VectorBuilder& out, Convert convert) {
  fill_rows(values.count, out, [&values, convert](uint32_t i) { return convert(values.bytes(i)); });
}

}  // namespace

template <typename Convert>
void LeafType::fill_from_integers(const PhysicalValues& values, VectorBuilder& out,
                                  Convert convert) const {
  if (layout_.type == PhysicalType::Int64) return fill_from<int64_t>(values, out, convert);
  if (is_unsigned_) return fill_from<uint32_t>(values, out, convert);
  fill_from<int32_t>(values, out, convert);
}

void LeafType::convert_integers(const PhysicalValues& values, VectorBuilder& out) const {
  if (layout_.type == PhysicalType::Int96) {
    return fill_from_bytes(values, out, [this](std::string_view bytes) {
      return narrowed<int64_t>(int96_ticks(bytes), type_);
    });
  }
  if (type_.is(TypeId::Int2)) {
    return fill_from<int32_t>(values, out,
                              [](int32_t value) { return narrowed<int16_t>(value, TypeId::Int2); });
  }
  if (type_.is(TypeId::Int4)) return copy_as_stored<int32_t>(values, out);
  fill_from_integers(values, out, [](int64_t value) { return value; });
}

template <typename T>
void LeafType::convert_decimals(const PhysicalValues& values, VectorBuilder& out) const {
  const auto checked = [type = type_, limit = powers_of_ten[type_.digits]](Int128 value) {
    if (value >= limit || value <= -limit) throw_out_of_range(type);
    return static_cast<T>(value);
  };
  if (is_unsigned_) return fill_from<uint64_t>(values, out, checked);
  if (layout_.is_integer()) return fill_from_integers(values, out, checked);
  fill_from_bytes(values, out, [checked, type = type_](std::string_view bytes) {
    return checked(decimal_from_bytes(bytes, type));
  });
}

void LeafType::convert_wide_decimals(const PhysicalValues& values, VectorBuilder& out) const {
  expect_valid(!layout_.is_integer(), "a decimal has a bad precision");
  for (uint32_t i = 0; i < values.count; ++i) {
    const std::string_view bytes = without_sign_padding(values.bytes(i));
    if (std::ssize(bytes) > decimal_precision_) throw_out_of_range(type_);
    // Up to 15 bytes hold fewer than 38 digits.
    const Numeric value =
        bytes.size() < sizeof(Int128)
            ? Numeric::of(decimal_from_bytes(bytes, type_), decimal_scale_)
            : WideNumeric{wide_decimal_from_bytes(bytes), decimal_scale_}.narrowed();
    if (value.digit_count() > decimal_precision_) throw_out_of_range(type_);
    set_numeric(out, i, value);
  }
}

Int128 LeafType::to_ticks(int64_t units) const {
  if (units_per_step_ == 1) return Int128{units} * ticks_per_step_;
  if (nanoseconds_ != Nanoseconds::Truncate && units % units_per_step_ != 0) throw_lost_digits();
  return Int128{floor_div(units, units_per_step_)} * ticks_per_step_;
}

// From 1970. An INT96 is the nanoseconds since midnight, and then a Julian day.
Int128 LeafType::int96_ticks(std::string_view bytes) const {
  const int64_t days = unaligned::load<int32_t>(&bytes[8]) + julian_epoch_days - unix_epoch_days;
  const bool counts_nanoseconds = type_.has_nanoseconds() || type_.is(TypeId::Int8);
  return Int128{days} * (counts_nanoseconds ? Nanos::per_day : Micros::per_day) +
         to_ticks(unaligned::load<int64_t>(&bytes[0]));
}

template <typename P>
void LeafType::convert_timestamps(const PhysicalValues& values, VectorBuilder& out) const {
  static constexpr auto unix_epoch = static_cast<int64_t>(P::ticks_of(unix_epoch_micros));
  const auto from_unix_ticks = [type = type_](Int128 ticks) {
    if (!P::is_in_range(ticks + unix_epoch)) throw_out_of_range(type);
    return static_cast<int64_t>(ticks + unix_epoch);
  };
  if (layout_.type == PhysicalType::Int96) {
    return fill_from_bytes(
        values, out, [&](std::string_view bytes) { return from_unix_ticks(int96_ticks(bytes)); });
  }
  const auto convert_any = [&](int64_t units) {
    const std::optional<int64_t> infinity = as_infinity(units);
    return infinity ? *infinity : from_unix_ticks(to_ticks(units));
  };
  // Times within 290 years of 1970 are in range in either precision.
  const int64_t near = units_per_step_ == 1 ? P::per_day * 365 * 290 / ticks_per_step_ : 0;
  fill_from_integers(values, out, [&convert_any, near, factor = ticks_per_step_](int64_t units) {
    return units > -near && units < near ? units * factor + unix_epoch : convert_any(units);
  });
}

void LeafType::convert_clocks(const PhysicalValues& values, VectorBuilder& out) const {
  if (type_.is_timestamp()) {
    return dispatch_precision(type_, [&]<typename P>(P) { convert_timestamps<P>(values, out); });
  }
  if (type_.is(TypeId::Time)) {
    return fill_from_integers(values, out, [this](int64_t units) {
      const Int128 micros = to_ticks(units);
      if (micros < 0 || micros > micros_per_day) throw_out_of_range(type_);
      return static_cast<int64_t>(micros);
    });
  }
  const int64_t per_day = type_.has_nanoseconds() ? Nanos::per_day : Micros::per_day;
  fill_from_integers(values, out, [this, per_day](int64_t units) {
    const auto ticks = narrowed<int64_t>(to_ticks(units), type_);
    return has_days_ ? Interval{ticks % per_day, static_cast<int32_t>(ticks / per_day), 0}
                     : Interval{ticks, 0, 0};
  });
}

void LeafType::convert_bytes(const PhysicalValues& values, VectorBuilder& out) const {
  for (uint32_t i = 0; !type_.is(TypeId::Bytea) && i < values.count; ++i) {
    check_utf8(values.bytes(i));
  }
  if (is_spelled_ || type_.is(TypeId::Json)) {
    const TextParser parse = text_parser(type_);
    // With a fixed 'now', so that a file always reads the same.
    const Settings settings = Settings().for_reading_times(0);
    for (uint32_t i = 0; i < values.count; ++i) parse(values.bytes(i), settings, out, i);
    return;
  }
  out.retain(values.owner);
  fill_from_bytes(values, out, [](std::string_view bytes) {
    if (bytes.size() <= max_value_bytes) return StringRef(bytes);
    throw SqlError(SqlState::ProgramLimitExceeded, "value of {} bytes exceeds the limit of {}",
                   bytes.size(), max_value_bytes);
  });
}

void LeafType::convert(const PhysicalValues& values, VectorBuilder& out) const {
  if (is_always_null_) return expect_valid(values.count == 0, "a column of NULLs has a value");
  if (is_spelled_) return convert_bytes(values, out);
  if (unit_) return convert_clocks(values, out);
  switch (type_.id) {
    case TypeId::Bool:
      return fill_from<int8_t>(values, out, [](int8_t value) { return value != 0; });
    case TypeId::Int2:
    case TypeId::Int4:
    case TypeId::Int8: return convert_integers(values, out);
    case TypeId::Float4:
      if (layout_.type == PhysicalType::Float) return copy_as_stored<float>(values, out);
      return fill_from<uint16_t>(values, out, [](uint16_t half) { return float_from_half(half); });
    case TypeId::Float8: return copy_as_stored<double>(values, out);
    case TypeId::Numeric:
      if (!type_.is_fixed_numeric()) return convert_wide_decimals(values, out);
      if (type_.layout() == Layout::I128) return convert_decimals<Int128>(values, out);
      return convert_decimals<int64_t>(values, out);
    case TypeId::Date:
      return fill_from<int32_t>(values, out,
                                [](int32_t days) { return date_from_unix_days(days); });
    case TypeId::Uuid: return fill_from_bytes(values, out, uuid_from_bytes);
    case TypeId::Interval: return fill_from_bytes(values, out, interval_from_bytes);
    default: return convert_bytes(values, out);
  }
}

}  // namespace asofdb::parquet
