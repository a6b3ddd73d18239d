#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>
#include <cstdlib>

#include "common/types/numeric/numeric.h"

// For inner loops: the finite numerics whose string layout lies inside a StringRef, as nearly all
// do. They are read and written in registers.
namespace asofdb {

constexpr int numeric_scale_bits = 14;
static_assert(max_numeric_scale == (1 << numeric_scale_bits) - 1);

// The first two bytes of the string layout.
constexpr uint16_t numeric_tag(Numeric::Kind kind, int scale) {
  return static_cast<uint16_t>(static_cast<int>(kind) << numeric_scale_bits | scale);
}

constexpr bool fits_inline_numeric(Int128 coefficient) {
  const auto high = static_cast<int64_t>(coefficient >> 64);
  return high == static_cast<int16_t>(high);
}

// The size and the tag, which are the low 48 bits of StringRef::head.
constexpr uint64_t inline_numeric_header(int scale) {
  return uint64_t{numeric_tag(Numeric::Kind::Finite, scale)} << 32 | StringRef::max_inline;
}

inline StringRef inline_numeric(Int128 coefficient, int scale) {
  return std::bit_cast<StringRef>(
      std::array{inline_numeric_header(scale) | static_cast<uint64_t>(coefficient) << 48,
                 static_cast<uint64_t>(coefficient >> 16)});
}

inline int inline_scale(const StringRef& numeric) {
  return static_cast<int>(numeric.head() >> 32) & max_numeric_scale;
}

inline bool is_inline_numeric(const StringRef& numeric, int scale) {
  return (numeric.head() << 16 >> 16) == inline_numeric_header(scale);
}

inline bool is_inline_numeric(const StringRef& numeric) {
  return is_inline_numeric(numeric, inline_scale(numeric));
}

inline Int128 inline_coefficient(const StringRef& numeric) {
  return Int128{static_cast<int64_t>(numeric.tail())} << 16 | numeric.head() >> 48;
}

// A slot of the string layout that compares by value, with no need for a sort key.
struct NumericSlot {
  StringRef bytes;

  friend std::weak_ordering operator<=>(const NumericSlot& a, const NumericSlot& b) {
    constexpr int max_gap = max_numeric_digits - 24;  // an inline coefficient has up to 24 digits
    const int gap = inline_scale(b.bytes) - inline_scale(a.bytes);
    if (!is_inline_numeric(a.bytes) || !is_inline_numeric(b.bytes) || std::abs(gap) > max_gap) {
      return decode_numeric(a.bytes.view()) <=> decode_numeric(b.bytes.view());
    }
    const Int128 x = inline_coefficient(a.bytes);
    const Int128 y = inline_coefficient(b.bytes);
    return gap > 0 ? x * powers_of_ten[gap] <=> y : x <=> y * powers_of_ten[-gap];
  }
  friend bool operator==(const NumericSlot& a, const NumericSlot& b) { return (a <=> b) == 0; }
};

}  // namespace asofdb
