#pragma once

#include <cstdint>
#include <cstring>

#include "common/types/numeric/numeric.h"

// Exact sums for the states of aggregates. They are trivially copyable, aligned to 8, and empty
// when all their bytes are zero. What outgrows a state goes into an arena, which must outlive it.
namespace asofdb {

struct WideNumeric;

// A sum of any length, all of it in the arena.
class WideTotal {
 public:
  bool is_empty() const { return stored_ == nullptr; }
  void add(const WideNumeric& amount, Arena& arena);
  void merge(const WideTotal& other, Arena& arena);
  WideNumeric plus(const WideNumeric& amount) const;

 private:
  struct Stored;
  Stored* stored_ = nullptr;
};

// A sum that is kept in 128 bits, with a WideTotal for whatever does not fit there.
class NumericTotal {
 public:
  // Adds coefficient / 10^scale.
  void add(Int128 coefficient, int scale, Arena& arena) {
    Int128 sum = 0;
    if (scale == scale_ && !__builtin_add_overflow(short_sum(), coefficient, &sum)) [[likely]] {
      set_short_sum(sum);
    } else {
      align_and_add(coefficient, scale, arena);
    }
  }
  void add(const Numeric& amount, Arena& arena);
  void merge(const NumericTotal& other, Arena& arena);

  bool is_wide() const { return !wide_.is_empty(); }
  // Throws 22003.
  Numeric sum() const;

 private:
  Int128 short_sum() const {
    Int128 sum = 0;
    std::memcpy(&sum, short_sum_, sizeof(sum));
    return sum;
  }
  void set_short_sum(Int128 sum) { std::memcpy(short_sum_, &sum, sizeof(sum)); }
  void align_and_add(Int128 coefficient, int scale, Arena& arena);

  uint64_t short_sum_[2] = {};
  int32_t scale_ = 0;
  bool has_infinity_ = false;  // a NaN counts as both infinities, whose sum it is
  bool has_negative_infinity_ = false;
  WideTotal wide_;
};

}  // namespace asofdb
