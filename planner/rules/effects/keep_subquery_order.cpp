// Keeps the join of an uncorrelated subquery that has side effects from being reordered, so that
// such subqueries run in the order written.

#include <utility>

#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_effects.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool keep_subquery_order(PlanPtr& node, RuleContext& /*context*/) {
  auto* join = node->as<Join>();
  if (!join || (join->type != JoinType::Single && join->type != JoinType::Mark)) return false;
  if (join->is_dependent || effects_of_plan(*join->right()).empty()) return false;
  return !std::exchange(join->keeps_left_order, true);
}

}  // namespace asofdb
