// Removes a join that yields each left row exactly once, if nothing reads what it adds.

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/column_uses.h"
#include "planner/properties/keys.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool adds_nothing(const Join& join, const UsedColumns& used) {
  if (join.type == JoinType::Mark) return !used.contains(join.mark);
  if (join.type != JoinType::Left && join.type != JoinType::Single) return false;
  return !used.contains_any(output_columns(join.right())) &&
         (join.type == JoinType::Single || matches_at_most_once(join.right(), join.conjuncts));
}

}  // namespace

bool remove_unused_joins(RuleContext& context) {
  return rewrite_with_uses(context.plan, [](PlanPtr& node, const UsedColumns& used) {
    const auto* join = node->as<Join>();
    if (!join || !adds_nothing(*join, used)) return false;
    if (is_volatile_node(*join) || is_volatile_plan(join->right())) return false;
    node = std::move(node->left());
    return true;
  });
}

}  // namespace asofdb
