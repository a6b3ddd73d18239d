// Removes a DISTINCT whose input has no duplicates, or whose output is only tested for a match.

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/keys.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool is_distinct(const PlanNode& node) {
  const auto* aggregate = node.as<Aggregate>();
  return aggregate && aggregate->calls.empty() && aggregate->grouping_sets.empty() &&
         !aggregate->keys.empty();
}

void replace_by_projection(PlanPtr& distinct) {
  distinct = make_project(std::move(distinct->input()), std::move(distinct->as<Aggregate>()->keys));
}

}  // namespace

bool remove_distinct(PlanPtr& node, RuleContext&) {
  if (const auto* join = node->as<Join>()) {
    const bool counts_matches = join->type != JoinType::Semi && join->type != JoinType::Anti &&
                                join->type != JoinType::Mark;
    if (counts_matches || is_volatile_node(*join) || !is_distinct(join->right())) return false;
    replace_by_projection(node->right());
    return true;
  }
  if (!is_distinct(*node)) return false;
  ColumnSet keys;
  for (const Assignment& key : node->as<Aggregate>()->keys) {
    if (key.expr->is(ExprKind::Column)) keys.add(key.expr->column);
  }
  if (!is_unique_on(*node->input(), keys, NullKeys::AreEqual)) return false;
  replace_by_projection(node);
  return true;
}

}  // namespace asofdb
