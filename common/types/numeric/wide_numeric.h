#pragma once

#include <gmpxx.h>

#include "common/types/numeric/numeric.h"

namespace asofdb {

// A finite number of any length and scale, for arithmetic that 128 bits cannot hold.
struct WideNumeric {
  mpz_class coefficient;
  int scale = 0;

  static WideNumeric of(const Numeric& value);
  static WideNumeric of(Int128 coefficient, int scale);

  // Exact when the scale grows, and truncated when it shrinks.
  WideNumeric at_scale(int new_scale) const;
  // Rounds half away from zero.
  WideNumeric rounded(int new_scale) const;
  // Rounded to `new_scale`, or to the greatest that a numeric has. Throws 22003.
  Numeric narrowed(int new_scale) const;
  Numeric narrowed() const { return narrowed(scale); }
};

WideNumeric operator+(const WideNumeric& a, const WideNumeric& b);
WideNumeric operator*(const WideNumeric& a, const WideNumeric& b);

mpz_class wide_power_of_ten(int exponent);

// Truncated to `scale`. Rounding that to fewer places gives what rounding the exact value would.
WideNumeric truncated_quotient(const WideNumeric& a, const WideNumeric& b, int scale);
WideNumeric truncated_square_root(const WideNumeric& value, int scale);

// Inexact results get at least 16 significant digits, within these bounds on their scale.
constexpr int min_significant_digits = 16;
constexpr int max_inexact_scale = 1000;

// The first digit of a number in base 10,000, from which PostgreSQL works out result scales.
struct LeadingGroup {
  int weight = 0;
  int value = 0;

  static LeadingGroup of(const Numeric& number);
  static LeadingGroup of(const WideNumeric& number);
};

int quotient_scale(LeadingGroup dividend, LeadingGroup divisor, int least_scale);

}  // namespace asofdb
