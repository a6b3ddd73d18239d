#include "common/types/numeric/numeric_math.h"

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "common/error.h"
#include "common/types/numeric/wide_numeric.h"

namespace asofdb {
namespace {

Numeric numeric_one() {
  return Numeric::of(1);
}

// Rounding first at some guard digits restores a decimal tie that binary cannot hold.
constexpr int guard_digits = 30;

// PostgreSQL takes e^x to overflow from here up, and to be zero from the negative of it down.
constexpr double exp_limit = 6000;

// A binary float that has `digits` decimal digits, and enough further ones to round them right.
class BigFloat {
 public:
  BigFloat(const Numeric& number, int digits) {
    constexpr int spare_digits = 10;
    mpfr_init2(value_, (std::max(digits, 0) + guard_digits + spare_digits) * 10 / 3);
    mpfr_set_z(value_, WideNumeric::of(number).coefficient.get_mpz_t(), MPFR_RNDN);
    mpfr_div_z(value_, value_, wide_power_of_ten(number.scale).get_mpz_t(), MPFR_RNDN);
  }
  BigFloat(const BigFloat&) = delete;
  BigFloat& operator=(const BigFloat&) = delete;
  ~BigFloat() {
    mpfr_clear(value_);
    // MPFR keeps constants per thread, and would leak them when the thread ends.
    struct CacheOwner {
      ~CacheOwner() { mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE); }
    };
    thread_local const CacheOwner owner;
  }

  mpfr_ptr get() { return value_; }

  WideNumeric rounded(int scale) {
    WideNumeric wide{0, scale + guard_digits};
    mpfr_mul_z(value_, value_, wide_power_of_ten(wide.scale).get_mpz_t(), MPFR_RNDN);
    mpfr_get_z(wide.coefficient.get_mpz_t(), value_, MPFR_RNDN);
    return wide.rounded(scale);
  }

 private:
  mpfr_t value_;
};

// The scale for a result whose first digit is at about 10^exponent.
int inexact_scale(double exponent, int least_scale) {
  const int whole = static_cast<int>(std::clamp<double>(exponent, -max_inexact_scale, 100));
  return std::min(std::max(min_significant_digits - whole, least_scale), max_inexact_scale);
}

// For a positive value. It is far off, relatively, near 1.
double approximate_ln(const Numeric& value) {
  const Numeric leading =
      value.is_long()
          ? Numeric::of_digits(false, value.long_digits->substr(0, max_numeric_digits), 0)
          : value;
  const int exponent = value.digit_count() - leading.digit_count() - value.scale;
  return std::log(static_cast<double>(leading.coefficient)) + exponent * std::numbers::ln10;
}

// The power of ten of the first digit of ln(value).
int ln_exponent(const Numeric& value) {
  if (value >= Numeric::of(9, 1) && value <= Numeric::of(11, 1)) {
    const Numeric distance = value - numeric_one();
    return distance.is_zero() ? 0 : distance.digit_count() - distance.scale - 1;
  }
  return static_cast<int>(std::log10(std::abs(approximate_ln(value))));
}

WideNumeric ln_at_scale(const Numeric& value, int scale) {
  BigFloat x(value, scale);
  mpfr_log(x.get(), x.get(), MPFR_RNDN);
  return x.rounded(scale);
}

void check_logarithm_argument(const Numeric& value) {
  if (value.sign() > 0) return;
  throw SqlError(SqlState::InvalidArgumentForLogarithm, "cannot take logarithm of {}",
                 value.is_zero() ? "zero" : "a negative number");
}

bool is_whole(const Numeric& value) {
  return value.trimmed().scale == 0;
}

bool is_odd(const Numeric& whole) {
  return !(whole % Numeric::of(2)).is_zero();
}

Numeric non_finite_power(const Numeric& base, const Numeric& exponent) {
  const Numeric one = numeric_one();
  if (base == one || exponent.is_zero()) return numeric_one();
  if (base.is_nan() || exponent.is_nan()) return Numeric::nan();
  if (exponent.is_infinite()) {
    if (abs(base) == one) return numeric_one();
    return (abs(base) > one) == (exponent.sign() > 0) ? Numeric::infinity() : Numeric();
  }
  if (exponent.sign() < 0) return {};
  return Numeric::infinity(base.sign() < 0 && is_odd(exponent));
}

// ln(base^exponent), from the eight or so digits of ln(base) by which PostgreSQL chooses a scale.
double approximate_ln_of_power(const Numeric& base, const Numeric& exponent) {
  const int scale = 8 - ln_exponent(base);
  const WideNumeric product = (ln_at_scale(base, scale) * WideNumeric::of(exponent)).rounded(scale);
  return mpq_class(product.coefficient, wide_power_of_ten(scale)).get_d();
}

// For a positive base, and a result of about `whole_digits` digits before the point.
Numeric power_at_scale(const Numeric& base, const Numeric& exponent, double whole_digits,
                       int scale) {
  if (base == numeric_one()) return numeric_one().rounded(scale);
  if (whole_digits > max_numeric_whole_digits + 1) throw_numeric_overflow();
  if (whole_digits < -scale - 2) return Numeric::of(0, scale);
  // The exponent multiplies the base's rounding error.
  const int digits =
      static_cast<int>(whole_digits) + scale + std::max(exponent.digit_count() - exponent.scale, 0);
  BigFloat x(base, digits);
  BigFloat y(exponent, digits);
  mpfr_pow(x.get(), x.get(), y.get(), MPFR_RNDN);
  return x.rounded(scale).narrowed();
}

// For a base that is not negative.
Numeric finite_power(const Numeric& base, const Numeric& exponent) {
  const auto whole = exponent.to_int64();
  if (whole && *whole == static_cast<int32_t>(*whole) && is_whole(exponent)) {
    const int scale = inexact_scale(0, base.scale);
    if (base.is_zero()) return Numeric::of(*whole == 0 ? 1 : 0).rounded(scale);
    return power_at_scale(base, exponent,
                          approximate_ln(base) * static_cast<double>(*whole) / std::numbers::ln10,
                          scale);
  }
  if (base.is_zero()) return Numeric::of(0, min_significant_digits);
  const double logarithm = approximate_ln_of_power(base, exponent);
  if (logarithm >= exp_limit) throw_numeric_overflow();
  const double whole_digits = logarithm / std::numbers::ln10;
  return power_at_scale(base, exponent, whole_digits,
                        inexact_scale(whole_digits, std::max(base.scale, exponent.scale)));
}

}  // namespace

Numeric numeric_sqrt(const Numeric& value) {
  if (value.sign() < 0) {
    throw SqlError(SqlState::InvalidArgumentForPowerFunction,
                   "cannot take square root of a negative number");
  }
  if (!value.is_finite()) return value;
  const int scale = inexact_scale(2 * LeadingGroup::of(value).weight + 1, value.scale);
  return truncated_square_root(WideNumeric::of(value), scale + 1).narrowed(scale);
}

Numeric numeric_exp(const Numeric& value) {
  if (!value.is_finite()) return value.sign() < 0 ? Numeric() : value;
  const double approximation = value.to_double();
  if (approximation >= exp_limit) throw_numeric_overflow();
  const double whole_digits = approximation / std::numbers::ln10;
  const int scale = inexact_scale(whole_digits, value.scale);
  if (approximation <= -exp_limit) return Numeric::of(0, scale);
  BigFloat x(value, static_cast<int>(whole_digits) + scale);
  mpfr_exp(x.get(), x.get(), MPFR_RNDN);
  return x.rounded(scale).narrowed();
}

Numeric numeric_ln(const Numeric& value) {
  check_logarithm_argument(value);
  if (!value.is_finite()) return value;
  return ln_at_scale(value, inexact_scale(ln_exponent(value), value.scale)).narrowed();
}

Numeric numeric_log(const Numeric& base, const Numeric& value) {
  if (base.is_nan() || value.is_nan()) return Numeric::nan();
  check_logarithm_argument(base);
  check_logarithm_argument(value);
  if (base.is_infinite()) return value.is_infinite() ? Numeric::nan() : Numeric();
  if (value.is_infinite()) return value;
  if (base == numeric_one()) throw SqlError(SqlState::DivisionByZero, "division by zero");
  const int base_exponent = ln_exponent(base);
  const int whole_digits = ln_exponent(value) - base_exponent;
  const int scale = inexact_scale(whole_digits, std::max(base.scale, value.scale));
  // Near 1, the first digits of the base say nothing about its logarithm.
  const int digits = std::max(whole_digits, 0) + scale + std::max(-base_exponent, 0);
  BigFloat x(value, digits);
  BigFloat b(base, digits);
  mpfr_log(x.get(), x.get(), MPFR_RNDN);
  mpfr_log(b.get(), b.get(), MPFR_RNDN);
  mpfr_div(x.get(), x.get(), b.get(), MPFR_RNDN);
  return x.rounded(scale).narrowed();
}

Numeric numeric_power(const Numeric& base, const Numeric& exponent) {
  if (base.is_zero() && exponent.sign() < 0) {
    throw SqlError(SqlState::InvalidArgumentForPowerFunction,
                   "zero raised to a negative power is undefined");
  }
  if (base.sign() < 0 && !is_whole(exponent)) {
    throw SqlError(SqlState::InvalidArgumentForPowerFunction,
                   "a negative number raised to a non-integer power yields a complex result");
  }
  if (!base.is_finite() || !exponent.is_finite()) return non_finite_power(base, exponent);
  const Numeric magnitude = finite_power(abs(base), exponent);
  return base.sign() < 0 && is_odd(exponent) ? -magnitude : magnitude;
}

Numeric numeric_gcd(const Numeric& a, const Numeric& b) {
  if (!a.is_finite() || !b.is_finite()) return Numeric::nan();
  const int scale = std::max(a.scale, b.scale);
  if (a.is_long() || b.is_long()) {
    const mpz_class divisor = gcd(WideNumeric::of(a).at_scale(scale).coefficient,
                                  WideNumeric::of(b).at_scale(scale).coefficient);
    return WideNumeric{divisor, scale}.narrowed();
  }
  Numeric x = a;
  for (Numeric y = b; !y.is_zero();) x = std::exchange(y, x % y);
  return abs(x).rounded(scale);
}

Numeric numeric_factorial(int64_t number) {
  if (number < 0) {
    throw SqlError(SqlState::NumericValueOutOfRange, "factorial of a negative number is undefined");
  }
  constexpr int64_t greatest_in_range = 32'177;
  if (number > greatest_in_range) throw_numeric_overflow();
  return WideNumeric{mpz_class::factorial(number)}.narrowed();
}

}  // namespace asofdb
