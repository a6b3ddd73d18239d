#pragma once

#include <optional>

#include "planner/estimate/column_estimates.h"
#include "planner/ranges/range_conditions.h"

namespace asofdb {

struct EstimatedRange {
  RangeCondition condition;
  double share;  // of the pairs with equal keys, those within the range
};

// The range that leaves the fewest pairs, if the conjuncts set any. They exclude the join's keys,
// which `key_share` of all pairs pass.
std::optional<EstimatedRange> narrowest_range(const ExprList& conjuncts, const ColumnSet& right,
                                              double key_share, const ColumnEstimates& columns);

}  // namespace asofdb
