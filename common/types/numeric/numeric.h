#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/vector/vector_builder.h"

namespace asofdb {

constexpr int max_numeric_scale = 16383;
constexpr int max_numeric_whole_digits = 131072;

inline constexpr auto powers_of_ten = [] {
  std::array<Int128, max_numeric_digits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// How a fixed numeric of int64_t or Int128 holds NaN. It cannot hold an infinity.
template <typename T>
constexpr T fixed_nan = std::numeric_limits<T>::max();

// Zero has none.
int count_digits(Int128 value);

constexpr bool fits_short_numeric(Int128 coefficient) {
  return coefficient < powers_of_ten.back() && coefficient > -powers_of_ten.back();
}

enum class Rounding : uint8_t { HalfAwayFromZero, TowardZero, Down, Up };

// An integer coefficient over 10^scale, with a scale that is not negative. A short numeric, whose
// coefficient has at most 38 digits, never touches the heap. Operators follow PostgreSQL in the
// scale of their results and in treating NaN and infinities, and throw 22003 beyond its range.
struct Numeric {
  // In the order in which they sort.
  enum class Kind : uint8_t { NegativeInfinity, Finite, Infinity, NaN };

  // Room for the digits of a short numeric.
  using DigitBuffer = std::array<char, max_numeric_digits + 1>;

  // For a long numeric this is 10^38 with the number's sign, which no short one reaches.
  Int128 coefficient = 0;
  int32_t scale = 0;
  Kind kind = Kind::Finite;
  std::shared_ptr<const std::string> long_digits{};

  // `coefficient` has at most 38 digits.
  static Numeric of(Int128 coefficient, int scale = 0) { return {coefficient, scale}; }
  // `digits` may start with zeros, and a negative scale appends some. Throws 22003.
  static Numeric of_digits(bool negative, std::string_view digits, int64_t scale);
  static Numeric nan() { return {0, 0, Kind::NaN}; }
  static Numeric infinity(bool negative = false) {
    return {0, 0, negative ? Kind::NegativeInfinity : Kind::Infinity};
  }
  template <typename T>
  static Numeric from_fixed(T scaled, int scale) {
    return scaled == fixed_nan<T> ? nan() : of(scaled, scale);
  }
  // These keep 15 and 6 significant digits, as the casts do.
  static Numeric from_double(double value);
  static Numeric from_float(float value);
  // Throws 22P02 or 22003.
  static Numeric parse(std::string_view text);

  bool is_finite() const { return kind == Kind::Finite; }
  bool is_nan() const { return kind == Kind::NaN; }
  bool is_infinite() const { return !is_finite() && !is_nan(); }
  bool is_zero() const { return is_finite() && coefficient == 0; }
  bool is_long() const { return long_digits != nullptr; }
  // -1, 0 or 1. NaN gives 1, since it sorts last.
  int sign() const {
    if (is_finite()) return (coefficient > 0) - (coefficient < 0);
    return kind == Kind::NegativeInfinity ? -1 : 1;
  }

  // The digits of the coefficient, which live in `buffer` or in this value. Zero has none.
  std::string_view digits(DigitBuffer& buffer) const;
  int digit_count() const {
    return is_long() ? static_cast<int>(long_digits->size()) : count_digits(coefficient);
  }

  // To `places` fractional digits, padding with zeros. Negative places round to tens, hundreds and
  // so on.
  Numeric rounded(int places, Rounding rounding = Rounding::HalfAwayFromZero) const;
  // Without trailing fractional zeros.
  Numeric trimmed() const;
  // Rounded to a numeric(p,s) modifier, or as it is for no_typmod. Throws 22003.
  Numeric with_typmod(int32_t typmod) const;
  // Rounded and scaled for a fixed numeric type, NaN being its layout's. Throws 22003.
  Int128 to_fixed(Type type) const;
  // Rounded. Empty if out of range or not finite.
  std::optional<int64_t> to_int64() const;
  // Infinite or zero beyond the range of a double.
  double to_double() const;

  void print(std::string& out) const;
  std::string to_string() const;
};

Numeric operator-(const Numeric& value);
Numeric abs(const Numeric& value);
Numeric operator+(const Numeric& a, const Numeric& b);
Numeric operator-(const Numeric& a, const Numeric& b);
Numeric operator*(const Numeric& a, const Numeric& b);
// These throw 22012 for a zero divisor.
Numeric operator/(const Numeric& a, const Numeric& b);
Numeric operator%(const Numeric& a, const Numeric& b);
Numeric divide(const Numeric& a, const Numeric& b, int scale, Rounding rounding);

// 1.0 equals 1.00, and NaN equals itself.
std::weak_ordering operator<=>(const Numeric& a, const Numeric& b);
inline bool operator==(const Numeric& a, const Numeric& b) {
  return (a <=> b) == 0;
}

// 22003 "value overflows numeric format".
[[noreturn]] void throw_numeric_overflow();

// The string layout of a numeric: 16 bits of scale and kind, then 10 bytes of coefficient, which
// keeps up to 23 digits inline, or else 16. A long numeric has a sign and its digits there, as
// text. Bytes that are not inline go into `arena`.
StringRef encode_numeric(const Numeric& value, Arena& arena);
std::string encode_numeric(const Numeric& value);
// Empty bytes, as in the slot of a NULL, give zero.
Numeric decode_numeric(std::string_view bytes);
// Whether `bytes` are safe to decode.
bool is_encoded_numeric(std::string_view bytes);

// These read an integer or a numeric of any layout, which is not NULL.
Numeric numeric_at(const Vector& values, uint32_t row);
Numeric numeric_of(const Value& value);
// These write a numeric of any layout. A fixed one rounds, and throws 22003 if it has no room.
void set_numeric(VectorBuilder& out, uint32_t row, const Numeric& value);
Value numeric_value(const Numeric& value, Type type = TypeId::Numeric);

// The type of a literal: a fixed numeric that just holds it, or plain numeric where none does.
Type narrowest_numeric_type(const Numeric& value);

}  // namespace asofdb
