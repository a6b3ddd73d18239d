#pragma once

#include <cstdint>

#include "common/types/numeric/numeric.h"

// Correctly rounded, with PostgreSQL's result scales and errors.
namespace asofdb {

struct WideNumeric;

Numeric numeric_sqrt(const Numeric& value);
Numeric numeric_exp(const Numeric& value);
Numeric numeric_ln(const Numeric& value);
Numeric numeric_log(const Numeric& base, const Numeric& value);
Numeric numeric_power(const Numeric& base, const Numeric& exponent);

// The exact count, sum and sum of squares behind the variance of integers and numerics. Trivially
// copyable, and empty when all its bytes are zero.
class NumericMoments {
 public:
  // These throw 22003 if a sum passes 150 digits.
  void add(const Numeric& value);
  void merge(const NumericMoments& other);

  int64_t count() const { return count_; }
  // The count must be at least 1, or 2 for a sample.
  Numeric variance(bool of_sample) const;
  Numeric standard_deviation(bool of_sample) const;

 private:
  static constexpr size_t limb_count = 8;
  using Limbs = std::array<uint64_t, limb_count>;

  void raise_scale(int scale);
  WideNumeric exact_variance(bool of_sample) const;

  int64_t count_ = 0;
  int32_t scale_ = 0;
  bool has_non_finite_ = false;
  Limbs positive_sum_{};
  Limbs negative_sum_{};
  Limbs squares_{};  // at twice the scale
};

}  // namespace asofdb
