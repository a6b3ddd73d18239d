#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

// Floats as integers, which are faster to sort.
namespace asofdb {

// Ascends as ORDER BY does, with NaN last. Unlike to_comparable it keeps -0 apart, just below 0.
inline int64_t float_order_key(double value) {
  const auto bits =
      std::bit_cast<int64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value);
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

inline double float_of_order_key(int64_t key) {
  return std::bit_cast<double>(key < 0 ? key ^ std::numeric_limits<int64_t>::max() : key);
}

// With SIMD instructions.
void sort_order_keys(std::span<int64_t> keys);

}  // namespace asofdb
