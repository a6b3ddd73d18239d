#pragma once

#include "common/types/datetime/arithmetic.h"

// The parts of register_aggregates.
namespace asofdb {

class FunctionRegistry;

void register_counts(FunctionRegistry& registry);
void register_sums(FunctionRegistry& registry);
void register_folds(FunctionRegistry& registry);
void register_extremes(FunctionRegistry& registry);
void register_statistics(FunctionRegistry& registry);
void register_lists(FunctionRegistry& registry);
void register_ordered_sets(FunctionRegistry& registry);

inline Interval operator*(Interval interval, double factor) {
  return multiply_interval<Micros>(interval, factor);
}

}  // namespace asofdb
