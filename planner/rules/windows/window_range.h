#pragma once

#include <optional>

#include "functions/resolve.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// The range that holds exactly the pairs which pass the conjuncts, if they all bound one right
// time. Its lower bounds come first.
std::optional<TimeRange> window_range(const ExprList& conjuncts, const ColumnSet& right,
                                      const ResolveContext& context);

}  // namespace asofdb
