// A scalar subquery that cannot find a second row needs no check for one, and as a left join it
// can be reduced and reordered. One that finds exactly one row is an inner join.

#include "planner/plan/plan_analysis.h"
#include "planner/properties/keys.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool always_has_a_row(const PlanNode& node) {
  if (node.kind == PlanKind::Project) return always_has_a_row(node.input());
  return is_scalar_aggregate(node) || is_one_row(node);
}

}  // namespace

bool single_join_to_left(PlanPtr& node, RuleContext&) {
  auto* join = node->as<Join>();
  if (!join || join->type != JoinType::Single) return false;
  if (!matches_at_most_once(*join->right(), join->conjuncts)) return false;
  const bool always_matches = join->conjuncts.empty() && always_has_a_row(*join->right());
  join->type = always_matches ? JoinType::Inner : JoinType::Left;
  return true;
}

}  // namespace asofdb
