#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "common/error.h"
#include "common/types/ascii.h"
#include "common/types/bytes.h"
#include "common/types/numeric/inline_numeric.h"
#include "common/types/numeric/numeric.h"

// Numerics in vectors and values.
namespace asofdb {
namespace {

constexpr size_t tag_bytes = sizeof(uint16_t);
constexpr size_t max_short_bytes = tag_bytes + sizeof(Int128);

std::string_view encode_short(const Numeric& value, char (&buffer)[max_short_bytes]) {
  const uint16_t tag = numeric_tag(value.kind, value.scale);
  std::memcpy(buffer, &tag, tag_bytes);
  std::memcpy(buffer + tag_bytes, &value.coefficient, sizeof(Int128));
  return {buffer, fits_inline_numeric(value.coefficient) ? StringRef::max_inline : sizeof(buffer)};
}

std::string encode_long(const Numeric& value) {
  std::string bytes;
  unaligned::append(bytes, numeric_tag(value.kind, value.scale));
  bytes += value.sign() < 0 ? '-' : '+';
  return bytes += *value.long_digits;
}

int scale_in_tag(uint16_t tag) {
  return tag & max_numeric_scale;
}

}  // namespace

StringRef encode_numeric(const Numeric& value, Arena& arena) {
  if (value.is_long()) return arena.copy(encode_long(value));
  if (value.is_finite() && fits_inline_numeric(value.coefficient)) {
    return inline_numeric(value.coefficient, value.scale);
  }
  char buffer[max_short_bytes];
  return arena.copy(encode_short(value, buffer));
}

std::string encode_numeric(const Numeric& value) {
  char buffer[max_short_bytes];
  return value.is_long() ? encode_long(value) : std::string(encode_short(value, buffer));
}

Numeric decode_numeric(std::string_view bytes) {
  if (bytes.empty()) return {};
  const auto tag = unaligned::load<uint16_t>(bytes);
  const std::string_view digits = bytes.substr(tag_bytes);
  if (bytes.size() > max_short_bytes) [[unlikely]] {
    return Numeric::of_digits(digits[0] == '-', digits.substr(1), scale_in_tag(tag));
  }
  const Int128 coefficient =
      bytes.size() == max_short_bytes
          ? unaligned::load<Int128>(digits)
          : Int128{unaligned::load<int16_t>(digits, 8)} << 64 | unaligned::load<uint64_t>(digits);
  return {coefficient, scale_in_tag(tag), static_cast<Numeric::Kind>(tag >> numeric_scale_bits)};
}

std::weak_ordering compare_numeric_slots(StringRef a, StringRef b) {
  constexpr int max_gap = max_numeric_digits - 24;  // an inline coefficient has up to 24 digits
  const int gap = inline_scale(b) - inline_scale(a);
  if (!is_inline_numeric(a) || !is_inline_numeric(b) || std::abs(gap) > max_gap) {
    return decode_numeric(a.view()) <=> decode_numeric(b.view());
  }
  const Int128 x = inline_coefficient(a);
  const Int128 y = inline_coefficient(b);
  return gap > 0 ? x * powers_of_ten[gap] <=> y : x <=> y * powers_of_ten[-gap];
}

bool is_encoded_numeric(std::string_view bytes) {
  if (bytes.empty() || bytes.size() == StringRef::max_inline) return true;
  if (bytes.size() < max_short_bytes) return false;
  std::string_view rest = bytes.substr(tag_bytes);
  if (bytes.size() == max_short_bytes) return fits_short_numeric(unaligned::load<Int128>(rest));
  if (!ascii::take(rest, '+') && !ascii::take(rest, '-')) return false;
  const auto digits = std::ssize(ascii::take_digits(rest));
  return rest.empty() && digits > max_numeric_digits &&
         digits - scale_in_tag(unaligned::load<uint16_t>(bytes)) <= max_numeric_whole_digits;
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
  if (!value.is_finite() || value.is_long() || value.scale > max_numeric_digits)
    return TypeId::Numeric;
  return Type::fixed_numeric(std::max({count_digits(value.coefficient), value.scale, 1}),
                             value.scale);
}

}  // namespace asofdb
