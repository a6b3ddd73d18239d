#include <algorithm>
#include <cstring>

#include "common/error.h"
#include "common/types/bytes.h"
#include "common/types/numeric/numeric.h"

// Numerics in vectors and values.
namespace asofdb {
namespace {

constexpr int scale_bits = 14;
constexpr size_t short_coefficient_bytes = 10;
constexpr size_t max_encoded_bytes = sizeof(uint16_t) + sizeof(Int128);

std::string_view encode_into(const Numeric& value, char (&buffer)[max_encoded_bytes]) {
  const auto tag = static_cast<uint16_t>(static_cast<int>(value.kind) << scale_bits | value.scale);
  std::memcpy(buffer, &tag, sizeof(tag));
  std::memcpy(buffer + sizeof(tag), &value.coefficient, sizeof(Int128));
  const Int128 top = value.coefficient >> (8 * short_coefficient_bytes - 1);
  return {buffer, top == 0 || top == -1 ? sizeof(tag) + short_coefficient_bytes : sizeof(buffer)};
}

}  // namespace

StringRef encode_numeric(const Numeric& value, Arena& arena) {
  char buffer[max_encoded_bytes];
  return arena.copy(encode_into(value, buffer));
}

std::string encode_numeric(const Numeric& value) {
  char buffer[max_encoded_bytes];
  return std::string(encode_into(value, buffer));
}

Numeric decode_numeric(std::string_view bytes) {
  if (bytes.empty()) return {};
  const auto tag = unaligned::load<uint16_t>(bytes);
  const std::string_view digits = bytes.substr(sizeof(tag));
  const Int128 coefficient =
      bytes.size() == max_encoded_bytes
          ? unaligned::load<Int128>(digits)
          : Int128{unaligned::load<int16_t>(digits, 8)} << 64 | unaligned::load<uint64_t>(digits);
  return {coefficient, tag & ((1 << scale_bits) - 1),
          static_cast<Numeric::Kind>(tag >> scale_bits)};
}

Numeric numeric_at(const Vector& values, uint32_t row) {
  const Type type = values.type();
  switch (values.layout()) {
    case Layout::I16: return Numeric::of(values.at<int16_t>(row));
    case Layout::I32: return Numeric::of(values.at<int32_t>(row));
    case Layout::I64:
      return type.is_fixed_numeric() ? Numeric::from_fixed(values.at<int64_t>(row), type.scale)
                                     : Numeric::of(values.at<int64_t>(row));
    case Layout::I128: return Numeric::from_fixed(values.at<Int128>(row), type.scale);
    case Layout::String: return decode_numeric(values.string_at(row));
    default: ASOFDB_UNREACHABLE();
  }
}

Numeric numeric_of(const Value& value) {
  const Type type = value.type();
  if (type.is_integer()) return Numeric::of(value.as_integer());
  if (!type.is_fixed_numeric()) return decode_numeric(value.bytes());
  return type.layout() == Layout::I64 ? Numeric::from_fixed(value.as<int64_t>(), type.scale)
                                      : Numeric::from_fixed(value.as<Int128>(), type.scale);
}

void set_numeric(VectorBuilder& out, uint32_t row, const Numeric& value) {
  const Type type = out.type();
  if (!type.is_fixed_numeric()) {
    out.set(row, encode_numeric(value, out.arena()));
  } else if (type.digits <= max_int64_numeric_digits) {
    out.set(row, static_cast<int64_t>(value.to_fixed(type)));
  } else {
    out.set(row, value.to_fixed(type));
  }
}

Value numeric_value(const Numeric& value, Type type) {
  return type.is_fixed_numeric() ? Value::of_integer(type, value.to_fixed(type))
                                 : Value::of_bytes(type, encode_numeric(value));
}

Type narrowest_numeric_type(const Numeric& value) {
  if (!value.is_finite() || value.scale > max_numeric_digits) return TypeId::Numeric;
  return Type::fixed_numeric(std::max({count_digits(value.coefficient), value.scale, 1}),
                             value.scale);
}

}  // namespace asofdb
