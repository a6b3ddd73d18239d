#pragma once

#include <array>
#include <cstdint>

#include "common/types/numeric/numeric_total.h"

namespace asofdb {

// The exact count, sum and sum of squares behind the variance of integers and numerics. Like the
// totals, it is trivially copyable, is empty when all its bytes are zero, and may use an arena.
class NumericMoments {
 public:
  void add(const Numeric& value, Arena& arena);
  void merge(const NumericMoments& other, Arena& arena);

  int64_t count() const { return count_; }
  // The count must be at least 1, or 2 for a sample.
  Numeric variance(bool of_sample) const;
  Numeric standard_deviation(bool of_sample) const;

 private:
  // Enough for 2^63 squares of 76 digits: a short value whose scale was raised by 38.
  static constexpr size_t limb_count = 9;
  using Limbs = std::array<uint64_t, limb_count>;

  void raise_scale(int scale);
  WideNumeric exact_variance(bool of_sample) const;

  int64_t count_ = 0;
  int32_t scale_ = 0;
  bool has_non_finite_ = false;
  // Of the short values with a scale of at most 38.
  Limbs positive_sum_{};
  Limbs negative_sum_{};
  Limbs squares_{};  // at twice the scale
  // Of the others.
  WideTotal wide_sum_;
  WideTotal wide_squares_;
};

}  // namespace asofdb
