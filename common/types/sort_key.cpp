#include "common/types/sort_key.h"

#include <bit>
#include <cstdint>

#include "common/types/bytes.h"
#include "common/types/numeric/inline_numeric.h"

namespace asofdb {
namespace {

// A numeric's key starts with one of these, or with its exponent above the bias.
constexpr uint16_t zero_key = 0x8000;
constexpr uint16_t exponent_bias = 0xbfff;
constexpr uint16_t large_exponent_key = 0xfffd;  // followed by 32 bits of exponent
constexpr uint16_t infinity_key = 0xfffe;
constexpr uint16_t nan_key = 0xffff;

// The significant digits follow two to a byte, each plus one, and end with a zero half-byte.
void append_magnitude_key(const Numeric& value, std::string& out) {
  if (value.is_nan()) return unaligned::append_big_endian(out, nan_key);
  if (value.is_infinite()) return unaligned::append_big_endian(out, infinity_key);
  if (value.is_zero()) return unaligned::append_big_endian(out, zero_key);
  Numeric::DigitBuffer buffer;
  const std::string_view digits = value.digits(buffer);
  const int exponent = static_cast<int>(digits.size()) - value.scale;
  if (exponent_bias + exponent < large_exponent_key) {
    unaligned::append_big_endian(out, static_cast<uint16_t>(exponent_bias + exponent));
  } else {
    unaligned::append_big_endian(out, large_exponent_key);
    unaligned::append_big_endian(out, static_cast<uint32_t>(exponent));
  }

  const size_t count = digits.find_last_not_of('0') + 1;
  const auto half_byte = [&](size_t i) { return i < count ? digits[i] - '0' + 1 : 0; };
  for (size_t i = 0; i <= count; i += 2)
    out += static_cast<char>(half_byte(i) << 4 | half_byte(i + 1));
}

// As many digits as 64 bits have half-bytes.
constexpr int max_packed_digits = 16;

// Up to eight digits, a half-byte each. They are halved into lanes, which all divide at once by
// multiplying: 10,486 / 2^20 is about 1/100, and 103 / 2^10 about 1/10.
uint64_t packed_decimal(uint64_t value) {
  const uint64_t fours = value / 10'000 << 32 | value % 10'000;
  const uint64_t hundreds = fours * 10'486 >> 20 & 0x7f'0000'007f;
  const uint64_t twos = hundreds << 16 | (fours - hundreds * 100);
  const uint64_t tens = twos * 103 >> 10 & 0xf'000f'000f'000f;
  const uint64_t bytes = twos + tens * (16 - 10);
  const uint64_t halves = (bytes | bytes >> 8) & 0xffff'0000'ffff;
  return (halves | halves >> 16) & 0xffff'ffff;
}

// The key of a coefficient of 1 to 16 digits, built in registers.
StringRef short_numeric_key(int64_t coefficient, int scale) {
  const int digit_count = count_digits(coefficient);
  const auto magnitude = static_cast<uint64_t>(coefficient < 0 ? -coefficient : coefficient);
  uint64_t digits =
      packed_decimal(magnitude / 100'000'000) << 32 | packed_decimal(magnitude % 100'000'000);
  digits <<= 4 * (max_packed_digits - digit_count);
  const int trailing_zeros = std::countr_zero(digits) / 4;
  digits += uint64_t{0x1111'1111'1111'1111} << 4 * trailing_zeros;

  const auto exponent = static_cast<uint16_t>(exponent_bias + digit_count - scale);
  const uint32_t size = sizeof(exponent) + (max_packed_digits - trailing_zeros) / 2 + 1;
  UInt128 key = __builtin_bswap16(exponent) | UInt128{__builtin_bswap64(digits)} << 16;
  if (coefficient < 0) key ^= (UInt128{1} << 8 * size) - 1;
  return std::bit_cast<StringRef>(key << 32 | size);
}

}  // namespace

void append_string_key(std::string_view bytes, std::string& out) {
  for (char byte : bytes) {
    out += byte;
    if (byte == '\0') out += '\1';
  }
  out.append(2, '\0');
}

void append_numeric_key(const Numeric& value, std::string& out) {
  const size_t start = out.size();
  append_magnitude_key(value, out);
  if (value.sign() >= 0) return;
  for (size_t i = start; i < out.size(); ++i) out[i] = static_cast<char>(~out[i]);
}

StringRef numeric_key(const StringRef& slot, Arena& arena) {
  constexpr Int128 limit = powers_of_ten[max_packed_digits];
  const Int128 coefficient = inline_coefficient(slot);
  if (is_inline_numeric(slot) && coefficient != 0 && -limit < coefficient && coefficient < limit) {
    return short_numeric_key(static_cast<int64_t>(coefficient), inline_scale(slot));
  }
  std::string key;
  append_numeric_key(decode_numeric(slot.view()), key);
  return arena.copy(key);
}

}  // namespace asofdb
