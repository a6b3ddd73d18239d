#pragma once

#include <vector>

#include "functions/resolve.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

struct ImpliedBounds {
  std::vector<TimeBound> bounds;
  // Whether they are together the conjunct itself. Otherwise they pass more pairs than it does.
  bool is_exact = false;
};

// The bounds that one conjunct of a join sets on its right rows. `conjuncts` are all of them.
ImpliedBounds implied_bounds(const ExprPtr& conjunct, const ExprList& conjuncts,
                             const ColumnSet& right, const ResolveContext& context);

}  // namespace asofdb
