#include <algorithm>
#include <span>

#include "common/types/numeric/numeric_math.h"
#include "common/types/numeric/wide_numeric.h"

namespace asofdb {
namespace {

void add_limbs(std::span<uint64_t> sum, std::span<const uint64_t> addend) {
  if (mpn_add(sum.data(), sum.data(), std::ssize(sum), addend.data(), std::ssize(addend)) != 0) {
    throw_numeric_overflow();
  }
}

void append_zeros_to_limbs(std::span<uint64_t> limbs, int places) {
  for (; places > 0; places -= max_int64_numeric_digits) {
    const auto factor =
        static_cast<uint64_t>(powers_of_ten[std::min(places, max_int64_numeric_digits)]);
    if (mpn_mul_1(limbs.data(), limbs.data(), std::ssize(limbs), factor) != 0) {
      throw_numeric_overflow();
    }
  }
}

mpz_class from_limbs(std::span<const uint64_t> limbs) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), limbs.size(), -1, sizeof(uint64_t), 0, 0, limbs.data());
  return value;
}

// Rounded to the scale that PostgreSQL gives it.
WideNumeric wide_variance(int64_t count, const mpz_class& sum, const mpz_class& squares, int scale,
                          bool of_sample) {
  const WideNumeric dividend{squares * count - sum * sum, 2 * scale};
  if (dividend.coefficient == 0) return {};
  const WideNumeric divisor{mpz_class(count) * (of_sample ? count - 1 : count)};
  const int result_scale =
      quotient_scale(LeadingGroup::of(dividend), LeadingGroup::of(divisor), dividend.scale);
  return truncated_quotient(dividend, divisor, result_scale + 1).rounded(result_scale);
}

}  // namespace

void NumericMoments::raise_scale(int scale) {
  if (scale <= scale_) return;
  append_zeros_to_limbs(positive_sum_, scale - scale_);
  append_zeros_to_limbs(negative_sum_, scale - scale_);
  append_zeros_to_limbs(squares_, 2 * (scale - scale_));
  scale_ = scale;
}

void NumericMoments::add(const Numeric& value) {
  ++count_;
  if (!value.is_finite()) {
    has_non_finite_ = true;
    return;
  }
  raise_scale(value.scale);
  const auto magnitude = static_cast<UInt128>(value.coefficient * value.sign());
  Limbs term{static_cast<uint64_t>(magnitude), static_cast<uint64_t>(magnitude >> 64)};
  Limbs square{};
  mpn_sqr(square.data(), term.data(), 2);
  append_zeros_to_limbs(term, scale_ - value.scale);
  append_zeros_to_limbs(square, 2 * (scale_ - value.scale));
  add_limbs(value.sign() < 0 ? negative_sum_ : positive_sum_, term);
  add_limbs(squares_, square);
}

void NumericMoments::merge(const NumericMoments& other) {
  NumericMoments aligned = other;
  aligned.raise_scale(scale_);
  raise_scale(aligned.scale_);
  count_ += aligned.count_;
  has_non_finite_ |= aligned.has_non_finite_;
  add_limbs(positive_sum_, aligned.positive_sum_);
  add_limbs(negative_sum_, aligned.negative_sum_);
  add_limbs(squares_, aligned.squares_);
}

WideNumeric NumericMoments::exact_variance(bool of_sample) const {
  return wide_variance(count_, from_limbs(positive_sum_) - from_limbs(negative_sum_),
                       from_limbs(squares_), scale_, of_sample);
}

Numeric NumericMoments::variance(bool of_sample) const {
  return has_non_finite_ ? Numeric::nan() : exact_variance(of_sample).narrowed();
}

Numeric NumericMoments::standard_deviation(bool of_sample) const {
  if (has_non_finite_) return Numeric::nan();
  const WideNumeric variance = exact_variance(of_sample);
  return truncated_square_root(variance, variance.scale + 1).narrowed(variance.scale);
}

}  // namespace asofdb
