#include "common/types/numeric/wide_numeric.h"

#include <algorithm>

namespace asofdb {
namespace {

int wide_digit_count(const mpz_class& value) {
  if (value == 0) return 0;
  // GMP may overestimate by one.
  const int estimate = static_cast<int>(mpz_sizeinbase(value.get_mpz_t(), 10));
  return abs(value) < wide_power_of_ten(estimate - 1) ? estimate - 1 : estimate;
}

Int128 to_int128(const mpz_class& value) {
  Int128 magnitude = 0;
  mpz_export(&magnitude, nullptr, -1, sizeof(magnitude), 0, 0, value.get_mpz_t());
  return value < 0 ? -magnitude : magnitude;
}

// The weight of the leading group, and how many decimal digits lie to the right of that group.
std::pair<int, int> locate_leading_group(int digits, int scale) {
  const int weight = (digits - scale - 1) >> 2;
  return {weight, scale + 4 * weight};
}

}  // namespace

mpz_class wide_power_of_ten(int exponent) {
  mpz_class power;
  mpz_ui_pow_ui(power.get_mpz_t(), 10, exponent);
  return power;
}

WideNumeric WideNumeric::of(const Numeric& value) {
  const Int128 magnitude = value.coefficient * value.sign();
  WideNumeric wide{0, value.scale};
  mpz_import(wide.coefficient.get_mpz_t(), 1, -1, sizeof(magnitude), 0, 0, &magnitude);
  if (value.coefficient < 0) wide.coefficient = -wide.coefficient;
  return wide;
}

WideNumeric WideNumeric::at_scale(int new_scale) const {
  if (new_scale >= scale) return {coefficient * wide_power_of_ten(new_scale - scale), new_scale};
  return {coefficient / wide_power_of_ten(scale - new_scale), new_scale};
}

WideNumeric WideNumeric::rounded(int new_scale) const {
  if (new_scale >= scale) return at_scale(new_scale);
  return {(at_scale(new_scale + 1).coefficient + 5 * sgn(coefficient)) / 10, new_scale};
}

Numeric WideNumeric::narrowed(int new_scale) const {
  new_scale = std::min(new_scale, max_numeric_scale);
  if (coefficient == 0) return Numeric::of(0, new_scale);
  const int whole_digits = wide_digit_count(coefficient) - scale;
  new_scale = std::min(new_scale, max_numeric_digits - whole_digits);
  if (new_scale < 0) throw_numeric_overflow();
  const Int128 result = to_int128(rounded(new_scale).coefficient);
  if (count_digits(result) <= max_numeric_digits) return Numeric::of(result, new_scale);
  // Rounding carried into a 39th digit.
  if (new_scale == 0) throw_numeric_overflow();
  return Numeric::of(result / 10, new_scale - 1);
}

WideNumeric truncated_quotient(const WideNumeric& a, const WideNumeric& b, int scale) {
  return {a.at_scale(scale + b.scale).coefficient / b.coefficient, scale};
}

WideNumeric truncated_square_root(const WideNumeric& value, int scale) {
  return {sqrt(value.at_scale(2 * scale).coefficient), scale};
}

LeadingGroup LeadingGroup::of(const Numeric& number) {
  if (number.coefficient == 0) return {};
  const Int128 magnitude = number.coefficient * number.sign();
  const auto [weight, below] = locate_leading_group(count_digits(magnitude), number.scale);
  return {weight, static_cast<int>(below >= 0 ? magnitude / powers_of_ten[below]
                                              : magnitude * powers_of_ten[-below])};
}

LeadingGroup LeadingGroup::of(const WideNumeric& number) {
  if (number.coefficient == 0) return {};
  const int weight = locate_leading_group(wide_digit_count(number.coefficient), number.scale).first;
  return {weight, static_cast<int>(number.at_scale(-4 * weight).coefficient.get_ui())};
}

int quotient_scale(LeadingGroup dividend, LeadingGroup divisor, int least_scale) {
  const int weight = dividend.weight - divisor.weight - (dividend.value <= divisor.value ? 1 : 0);
  return std::min(std::max(min_significant_digits - 4 * weight, least_scale), max_inexact_scale);
}

}  // namespace asofdb
