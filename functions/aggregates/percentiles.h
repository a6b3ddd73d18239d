#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "common/vector/value.h"

// Where a percentile lies among some values, however those are held.
namespace asofdb {

struct BoundCall;

// A percentile lies this far from the value at one rank towards that at the next.
struct PercentilePlace {
  uint64_t rank;
  double weight = 0;
};

inline PercentilePlace discrete_percentile(double fraction, uint64_t count) {
  return {static_cast<uint64_t>(std::max(std::ceil(fraction * count), 1.0)) - 1};
}

inline PercentilePlace continuous_percentile(double fraction, uint64_t count) {
  const double position = fraction * static_cast<double>(static_cast<int64_t>(count) - 1);
  const auto rank = static_cast<int64_t>(position);
  return {static_cast<uint64_t>(rank), position - static_cast<double>(rank)};
}

[[noreturn]] void throw_bad_fraction(double fraction);

// Throws 22003 unless it is between 0 and 1.
inline double checked_fraction(double fraction) {
  if (!(fraction >= 0 && fraction <= 1)) throw_bad_fraction(fraction);
  return fraction;
}

inline double interpolate_percentile(double low, double high, double weight) {
  return weight == 0 ? low : low + weight * (high - low);
}
// For floats or intervals.
Value interpolate_percentile(const Value& low, const Value& high, double weight);

// Makes the arguments of name(value, fraction) those of AggregateFunction::is_quantile. A bad
// constant is reported here, even if there will be no rows.
void put_fraction_first(BoundCall& call);

}  // namespace asofdb
