#include "common/types/numeric/numeric_math.h"

#include <mpfr.h>

#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "common/types/numeric/wide_numeric.h"

namespace asofdb {
namespace {

constexpr Numeric numeric_one = Numeric::of(1);

// A binary float with well over twice a numeric's digits.
class BigFloat {
 public:
  BigFloat() { mpfr_init2(value_, 384); }
  explicit BigFloat(const Numeric& number) : BigFloat() {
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

  Numeric to_numeric(int scale) {
    if (!mpfr_number_p(value_) || (!mpfr_zero_p(value_) && mpfr_get_exp(value_) > 128)) {
      throw_numeric_overflow();
    }
    // Rounding first at some guard digits restores a decimal tie that binary cannot hold.
    constexpr int guard_digits = 30;
    WideNumeric wide{0, scale + guard_digits};
    mpfr_mul_z(value_, value_, wide_power_of_ten(wide.scale).get_mpz_t(), MPFR_RNDN);
    mpfr_get_z(wide.coefficient.get_mpz_t(), value_, MPFR_RNDN);
    return wide.narrowed(scale);
  }

 private:
  mpfr_t value_;
};

// The scale for a result whose first digit is at about 10^exponent.
int inexact_scale(double exponent, int least_scale) {
  const int whole = static_cast<int>(std::clamp<double>(exponent, -max_inexact_scale, 100));
  return std::min(std::max(min_significant_digits - whole, least_scale), max_inexact_scale);
}

double approximate_ln(const Numeric& value) {
  return std::log(std::abs(static_cast<double>(value.coefficient))) - value.scale * std::log(10.0);
}

// The power of ten of the first digit of ln(value).
int ln_exponent(const Numeric& value) {
  if (value >= Numeric::of(9, 1) && value <= Numeric::of(11, 1)) {
    const Numeric distance = value - numeric_one;
    return distance.is_zero() ? 0 : count_digits(distance.coefficient) - distance.scale - 1;
  }
  return static_cast<int>(std::log10(std::abs(approximate_ln(value))));
}

void check_logarithm_argument(const Numeric& value) {
  if (value.sign() > 0) return;
  throw SqlError(SqlState::InvalidArgumentForLogarithm, "cannot take logarithm of {}",
                 value.is_zero() ? "zero" : "a negative number");
}

bool is_whole(const Numeric& value) {
  return value.trimmed().scale == 0;
}

Numeric non_finite_power(const Numeric& base, const Numeric& exponent) {
  if (base == numeric_one || exponent.is_zero()) return numeric_one;
  if (base.is_nan() || exponent.is_nan()) return Numeric::nan();
  if (exponent.is_infinite()) {
    const Numeric magnitude = base.sign() < 0 ? -base : base;
    if (magnitude == numeric_one) return numeric_one;
    return (magnitude > numeric_one) == (exponent.sign() > 0) ? Numeric::infinity() : Numeric();
  }
  if (exponent.sign() < 0) return {};
  return Numeric::infinity(base.sign() < 0 && exponent.trimmed().coefficient % 2 != 0);
}

int power_scale(const Numeric& base, const Numeric& exponent) {
  const auto whole = exponent.to_int64();
  if (is_whole(exponent) && whole && *whole == static_cast<int32_t>(*whole)) {
    return inexact_scale(0, base.scale);
  }
  if (base.is_zero()) return min_significant_digits;
  return inexact_scale(approximate_ln(base) * exponent.to_double() / std::log(10.0),
                       std::max(base.scale, exponent.scale));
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
  BigFloat x(value);
  mpfr_exp(x.get(), x.get(), MPFR_RNDN);
  return x.to_numeric(inexact_scale(value.to_double() / std::log(10.0), value.scale));
}

Numeric numeric_ln(const Numeric& value) {
  check_logarithm_argument(value);
  if (!value.is_finite()) return value;
  BigFloat x(value);
  mpfr_log(x.get(), x.get(), MPFR_RNDN);
  return x.to_numeric(inexact_scale(ln_exponent(value), value.scale));
}

Numeric numeric_log(const Numeric& base, const Numeric& value) {
  if (base.is_nan() || value.is_nan()) return Numeric::nan();
  check_logarithm_argument(base);
  check_logarithm_argument(value);
  if (base.is_infinite()) return value.is_infinite() ? Numeric::nan() : Numeric();
  if (value.is_infinite()) return value;
  if (base == numeric_one) throw SqlError(SqlState::DivisionByZero, "division by zero");
  BigFloat x(value);
  BigFloat b(base);
  mpfr_log(x.get(), x.get(), MPFR_RNDN);
  mpfr_log(b.get(), b.get(), MPFR_RNDN);
  mpfr_div(x.get(), x.get(), b.get(), MPFR_RNDN);
  return x.to_numeric(
      inexact_scale(ln_exponent(value) - ln_exponent(base), std::max(base.scale, value.scale)));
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
  BigFloat x(base);
  BigFloat y(exponent);
  mpfr_pow(x.get(), x.get(), y.get(), MPFR_RNDN);
  return x.to_numeric(power_scale(base, exponent));
}

}  // namespace asofdb
