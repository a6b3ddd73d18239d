#include "common/types/sort_key.h"

#include <cstdint>

#include "common/types/bytes.h"
#include "common/types/numeric/numeric.h"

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

}  // namespace asofdb
