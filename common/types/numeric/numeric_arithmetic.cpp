#include <algorithm>

#include "common/error.h"
#include "common/types/numeric/numeric.h"
#include "common/types/numeric/wide_numeric.h"

// Each operation tries 128 bits first, and falls back on GMP.
namespace asofdb {
namespace {

// Multiplies by 10^places, unless that would pass 38 digits.
bool try_append_zeros(Int128& coefficient, int places) {
  if (places == 0 || coefficient == 0) return true;
  if (count_digits(coefficient) + places > max_numeric_digits) return false;
  coefficient *= powers_of_ten[places];
  return true;
}

// Gives both coefficients at one scale, if they are short there. `b` is first divided by 10^shift.
bool try_align(const Numeric& a, const Numeric& b, Int128& x, Int128& y, int shift = 0) {
  if (a.is_long() || b.is_long()) return false;
  x = a.coefficient;
  y = b.coefficient;
  const int gap = b.scale + shift - a.scale;
  return gap > 0 ? try_append_zeros(x, gap) : try_append_zeros(y, -gap);
}

// For finite numbers other than zero.
std::weak_ordering compare_magnitudes(const Numeric& a, const Numeric& b) {
  const auto by_exponent = a.digit_count() - a.scale <=> b.digit_count() - b.scale;
  if (by_exponent != 0) return by_exponent;
  const auto significant = [](std::string_view digits) {
    return digits.substr(0, digits.find_last_not_of('0') + 1);
  };
  Numeric::DigitBuffer a_buffer;
  Numeric::DigitBuffer b_buffer;
  return significant(a.digits(a_buffer)) <=> significant(b.digits(b_buffer));
}

void check_divisor(const Numeric& divisor) {
  if (divisor.is_zero()) throw SqlError(SqlState::DivisionByZero, "division by zero");
}

}  // namespace

Numeric operator-(const Numeric& value) {
  if (value.is_infinite()) return Numeric::infinity(value.sign() > 0);
  return {-value.coefficient, value.scale, value.kind, value.long_digits};
}

Numeric abs(const Numeric& value) {
  return value.sign() < 0 ? -value : value;
}

Numeric operator+(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) {
    if (a.is_finite()) return b;
    return b.is_finite() || a.kind == b.kind ? a : Numeric::nan();
  }
  const int scale = std::max(a.scale, b.scale);
  Int128 x = 0;
  Int128 y = 0;
  if (try_align(a, b, x, y) && !__builtin_add_overflow(x, y, &x) && fits_short_numeric(x)) {
    return Numeric::of(x, scale);
  }
  return (WideNumeric::of(a) + WideNumeric::of(b)).narrowed();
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
  if (a.digit_count() + b.digit_count() <= max_numeric_digits && scale <= max_numeric_scale) {
    return Numeric::of(a.coefficient * b.coefficient, scale);
  }
  return (WideNumeric::of(a) * WideNumeric::of(b)).narrowed();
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
  Int128 x = 0;
  Int128 y = 0;
  if (try_align(a, b, x, y, scale)) {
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
  Int128 x = 0;
  Int128 y = 0;
  if (try_align(a, b, x, y)) return Numeric::of(x % y, scale);
  WideNumeric remainder = WideNumeric::of(a).at_scale(scale);
  remainder.coefficient %= WideNumeric::of(b).at_scale(scale).coefficient;
  return remainder.narrowed();
}

std::weak_ordering operator<=>(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) return a.kind <=> b.kind;
  Int128 x = 0;
  Int128 y = 0;
  if (try_align(a, b, x, y)) return x <=> y;
  if (a.sign() != b.sign()) return a.sign() <=> b.sign();
  return a.sign() < 0 ? compare_magnitudes(b, a) : compare_magnitudes(a, b);
}

}  // namespace asofdb
