#include "common/types/numeric/numeric_moments.h"

#include <algorithm>
#include <span>

#include "common/types/numeric/wide_numeric.h"

namespace asofdb {
namespace {

void add_limbs(std::span<uint64_t> sum, std::span<const uint64_t> addend) {
  mpn_add(sum.data(), sum.data(), std::ssize(sum), addend.data(), std::ssize(addend));
}

void append_zeros_to_limbs(std::span<uint64_t> limbs, int places) {
  for (; places > 0; places -= max_int64_numeric_digits) {
    const auto factor =
        static_cast<uint64_t>(powers_of_ten[std::min(places, max_int64_numeric_digits)]);
    mpn_mul_1(limbs.data(), limbs.data(), std::ssize(limbs), factor);
  }
}

mpz_class from_limbs(std::span<const uint64_t> limbs) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), limbs.size(), -1, sizeof(uint64_t), 0, 0, limbs.data());
  return value;
}

}  // namespace

void NumericMoments::raise_scale(int scale) {
  if (scale <= scale_) return;
  append_zeros_to_limbs(positive_sum_, scale - scale_);
  append_zeros_to_limbs(negative_sum_, scale - scale_);
  append_zeros_to_limbs(squares_, 2 * (scale - scale_));
  scale_ = scale;
}

void NumericMoments::add(const Numeric& value, Arena& arena) {
  ++count_;
  if (!value.is_finite()) {
    has_non_finite_ = true;
    return;
  }
  if (value.is_long() || value.scale > max_numeric_digits) {
    const WideNumeric wide = WideNumeric::of(value);
    wide_sum_.add(wide, arena);
    wide_squares_.add(wide * wide, arena);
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

void NumericMoments::merge(const NumericMoments& other, Arena& arena) {
  NumericMoments aligned = other;
  aligned.raise_scale(scale_);
  raise_scale(aligned.scale_);
  count_ += aligned.count_;
  has_non_finite_ |= aligned.has_non_finite_;
  add_limbs(positive_sum_, aligned.positive_sum_);
  add_limbs(negative_sum_, aligned.negative_sum_);
  add_limbs(squares_, aligned.squares_);
  wide_sum_.merge(other.wide_sum_, arena);
  wide_squares_.merge(other.wide_squares_, arena);
}

// Rounded to the scale that PostgreSQL gives it.
WideNumeric NumericMoments::exact_variance(bool of_sample) const {
  const WideNumeric sum =
      wide_sum_.plus({from_limbs(positive_sum_) - from_limbs(negative_sum_), scale_});
  const WideNumeric squares = wide_squares_.plus({from_limbs(squares_), 2 * scale_});
  const WideNumeric dividend{squares.coefficient * count_ - sum.coefficient * sum.coefficient,
                             squares.scale};
  if (dividend.coefficient == 0) return {};
  const WideNumeric divisor{mpz_class(count_) * (of_sample ? count_ - 1 : count_)};
  const int scale =
      quotient_scale(LeadingGroup::of(dividend), LeadingGroup::of(divisor), dividend.scale);
  return truncated_quotient(dividend, divisor, scale + 1).rounded(scale);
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
