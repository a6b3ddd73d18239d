#include "common/types/numeric/wide_numeric.h"

#include <algorithm>
#include <string>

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
  if (!value.is_long()) return of(value.coefficient, value.scale);
  return {mpz_class(*value.long_digits, 10) * value.sign(), value.scale};
}

WideNumeric WideNumeric::of(Int128 coefficient, int scale) {
  const UInt128 magnitude = coefficient < 0 ? -static_cast<UInt128>(coefficient) : coefficient;
  WideNumeric wide{0, scale};
  mpz_import(wide.coefficient.get_mpz_t(), 1, -1, sizeof(magnitude), 0, 0, &magnitude);
  if (coefficient < 0) wide.coefficient = -wide.coefficient;
  return wide;
}

WideNumeric WideNumeric::at_scale(int new_scale) const {
  if (new_scale == scale) return *this;
  if (new_scale > scale) return {coefficient * wide_power_of_ten(new_scale - scale), new_scale};
  return {coefficient / wide_power_of_ten(scale - new_scale), new_scale};
}

WideNumeric WideNumeric::rounded(int new_scale) const {
  if (new_scale >= scale) return at_scale(new_scale);
  return {(at_scale(new_scale + 1).coefficient + 5 * sgn(coefficient)) / 10, new_scale};
}

Numeric WideNumeric::narrowed(int new_scale) const {
  new_scale = std::min(new_scale, max_numeric_scale);
  const mpz_class result = rounded(new_scale).coefficient;
  if (mpz_sizeinbase(result.get_mpz_t(), 2) < 128 && fits_short_numeric(to_int128(result))) {
    return Numeric::of(to_int128(result), new_scale);
  }
  return Numeric::of_digits(result < 0, mpz_class(abs(result)).get_str(), new_scale);
}

WideNumeric operator+(const WideNumeric& a, const WideNumeric& b) {
  const int scale = std::max(a.scale, b.scale);
  return {a.at_scale(scale).coefficient + b.at_scale(scale).coefficient, scale};
}

WideNumeric operator*(const WideNumeric& a, const WideNumeric& b) {
  return {a.coefficient * b.coefficient, a.scale + b.scale};
}

WideNumeric truncated_quotient(const WideNumeric& a, const WideNumeric& b, int scale) {
  return {a.at_scale(scale + b.scale).coefficient / b.coefficient, scale};
}

WideNumeric truncated_square_root(const WideNumeric& value, int scale) {
  return {sqrt(value.at_scale(2 * scale).coefficient), scale};
}

LeadingGroup LeadingGroup::of(const Numeric& number) {
  if (number.coefficient == 0) return {};
  const int digits = number.digit_count();
  const auto [weight, below] = locate_leading_group(digits, number.scale);
  if (number.is_long()) return {weight, std::stoi(number.long_digits->substr(0, digits - below))};
  const Int128 magnitude = number.coefficient * number.sign();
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
