#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>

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

// For slots of any kind. By value, so that its callers can keep theirs in registers.
std::weak_ordering compare_numeric_slots(StringRef a, StringRef b);

// A slot of the string layout that compares by value, with no need for a sort key.
struct NumericSlot {
  StringRef bytes;

  // Small enough to be inlined, as the usual case is values of one scale.
  friend bool operator<(const NumericSlot& a, const NumericSlot& b) {
    if (!a.is_alike(b)) [[unlikely]]
      return compare_numeric_slots(a.bytes, b.bytes) < 0;
    return inline_coefficient(a.bytes) < inline_coefficient(b.bytes);
  }
  friend bool operator==(const NumericSlot& a, const NumericSlot& b) {
    if (!a.is_alike(b)) [[unlikely]]
      return compare_numeric_slots(a.bytes, b.bytes) == 0;
    return inline_coefficient(a.bytes) == inline_coefficient(b.bytes);
  }

  bool is_alike(const NumericSlot& other) const {
    return is_inline_numeric(bytes) && (bytes.head() ^ other.bytes.head()) << 16 == 0;
  }
};

}  // namespace asofdb
