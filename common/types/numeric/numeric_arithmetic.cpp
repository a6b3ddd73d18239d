#include <algorithm>

#include "common/error.h"
#include "common/types/numeric/numeric.h"
#include "common/types/numeric/wide_numeric.h"

// Each operation tries 128 bits first, and falls back on GMP.
namespace asofdb {
namespace {

bool fits_numeric(Int128 coefficient) {
  constexpr Int128 limit = powers_of_ten[max_numeric_digits];
  return coefficient < limit && coefficient > -limit;
}

// Multiplies by 10^places, unless that would pass 38 digits.
bool try_append_zeros(Int128& coefficient, int places) {
  if (places == 0 || coefficient == 0) return true;
  if (count_digits(coefficient) + places > max_numeric_digits) return false;
  coefficient *= powers_of_ten[places];
  return true;
}

bool try_align(Int128& a, int a_scale, Int128& b, int b_scale) {
  return a_scale < b_scale ? try_append_zeros(a, b_scale - a_scale)
                           : try_append_zeros(b, a_scale - b_scale);
}

void check_divisor(const Numeric& divisor) {
  if (divisor.is_zero()) throw SqlError(SqlState::DivisionByZero, "division by zero");
}

}  // namespace

Numeric operator-(const Numeric& value) {
  if (value.is_infinite()) return Numeric::infinity(value.sign() > 0);
  return {-value.coefficient, value.scale, value.kind};
}

Numeric operator+(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) {
    if (a.is_finite()) return b;
    return b.is_finite() || a.kind == b.kind ? a : Numeric::nan();
  }
  const int scale = std::max(a.scale, b.scale);
  Int128 x = a.coefficient;
  Int128 y = b.coefficient;
  if (try_align(x, a.scale, y, b.scale) && !__builtin_add_overflow(x, y, &x) && fits_numeric(x)) {
    return Numeric::of(x, scale);
  }
  WideNumeric sum = WideNumeric::of(a).at_scale(scale);
  sum.coefficient += WideNumeric::of(b).at_scale(scale).coefficient;
  return sum.narrowed();
}

Numeric operator-(const Numeric& a, const Numeric& b) {
  return a + -b;
}

Numeric operator*(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) {
    if (a.is_nan() || b.is_nan() || a.is_zero() || b.is_zero()) return Numeric::nan();
    return Numeric::infinity(a.sign() != b.sign());
  }
  const int scale = a.scale + b.scale;
  if (count_digits(a.coefficient) + count_digits(b.coefficient) <= max_numeric_digits &&
      scale <= max_numeric_scale) {
    return Numeric::of(a.coefficient * b.coefficient, scale);
  }
  return WideNumeric{WideNumeric::of(a).coefficient * WideNumeric::of(b).coefficient, scale}
      .narrowed();
}

Numeric divide(const Numeric& a, const Numeric& b, int scale, Rounding rounding) {
  ASOFDB_CHECK(rounding == Rounding::HalfAwayFromZero || rounding == Rounding::TowardZero);
  if (a.is_nan() || b.is_nan()) return Numeric::nan();
  check_divisor(b);
  if (a.is_infinite()) {
    return b.is_infinite() ? Numeric::nan() : Numeric::infinity(a.sign() != b.sign());
  }
  if (b.is_infinite()) return {};

  const bool truncates = rounding == Rounding::TowardZero;
  Int128 x = a.coefficient;
  Int128 y = b.coefficient;
  if (try_align(x, a.scale, y, b.scale + scale)) {
    const Int128 quotient = x / y;
    const Int128 remainder = (x - quotient * y) * a.sign();
    const bool rounds_away = !truncates && remainder >= y * b.sign() - remainder;
    return Numeric::of(quotient + (rounds_away ? a.sign() * b.sign() : 0), scale);
  }
  return truncated_quotient(WideNumeric::of(a), WideNumeric::of(b), truncates ? scale : scale + 1)
      .narrowed(scale);
}

Numeric operator/(const Numeric& a, const Numeric& b) {
  const int scale =
      quotient_scale(LeadingGroup::of(a), LeadingGroup::of(b), std::max(a.scale, b.scale));
  return divide(a, b, scale, Rounding::HalfAwayFromZero);
}

Numeric operator%(const Numeric& a, const Numeric& b) {
  if (a.is_nan() || b.is_nan()) return Numeric::nan();
  check_divisor(b);
  if (a.is_infinite()) return Numeric::nan();
  if (b.is_infinite()) return a;
  const int scale = std::max(a.scale, b.scale);
  Int128 x = a.coefficient;
  Int128 y = b.coefficient;
  if (try_align(x, a.scale, y, b.scale)) return Numeric::of(x % y, scale);
  WideNumeric remainder = WideNumeric::of(a).at_scale(scale);
  remainder.coefficient %= WideNumeric::of(b).at_scale(scale).coefficient;
  return remainder.narrowed();
}

std::weak_ordering operator<=>(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) return a.kind <=> b.kind;
  Int128 x = a.coefficient;
  Int128 y = b.coefficient;
  if (try_align(x, a.scale, y, b.scale)) return x <=> y;
  // The one that could not be scaled up has the greater magnitude.
  return a.scale < b.scale ? a.sign() <=> 0 : 0 <=> b.sign();
}

}  // namespace asofdb
