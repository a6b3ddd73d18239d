#include "common/types/sort_key.h"

#include <cstdint>

#include "common/types/ascii.h"
#include "common/types/bytes.h"

namespace asofdb {
namespace {

// A decimal's key starts with one of these, or with its exponent above the bias.
constexpr uint16_t zero_key = 0x8000;
constexpr uint16_t exponent_bias = 0xbfff;
constexpr uint16_t infinity_key = 0xfffe;
constexpr uint16_t nan_key = 0xffff;

// The significant digits follow two to a byte, each plus one, and end with a zero half-byte.
void append_magnitude_key(std::string_view text, std::string& out) {
  if (text == "NaN") return unaligned::append_big_endian(out, nan_key);
  if (text == "Infinity") return unaligned::append_big_endian(out, infinity_key);
  const size_t first = text.find_first_not_of("0.");
  if (first == std::string_view::npos) return unaligned::append_big_endian(out, zero_key);
  const size_t point = std::min(text.find('.'), text.size());
  const size_t exponent = point - first + (first > point ? 1 : 0);
  unaligned::append_big_endian(out, static_cast<uint16_t>(exponent_bias + exponent));

  int high_half = 0;
  for (char c : text.substr(first, text.find_last_not_of("0.") + 1 - first)) {
    if (c == '.') continue;
    if (high_half != 0) out += static_cast<char>(high_half | (c - '0' + 1));
    high_half = high_half == 0 ? (c - '0' + 1) << 4 : 0;
  }
  out += static_cast<char>(high_half);
}

}  // namespace

void append_string_key(std::string_view bytes, std::string& out) {
  for (char byte : bytes) {
    out += byte;
    if (byte == '\0') out += '\1';
  }
  out.append(2, '\0');
}

void append_decimal_key(std::string_view text, std::string& out) {
  const bool negative = ascii::take(text, '-');
  const size_t start = out.size();
  append_magnitude_key(text, out);
  if (!negative) return;
  for (size_t i = start; i < out.size(); ++i) out[i] = static_cast<char>(~out[i]);
}

}  // namespace asofdb
