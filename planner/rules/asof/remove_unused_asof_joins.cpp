// A LEFT ASOF join yields each left row once, so it can go if nothing reads a right column.

#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/properties/column_uses.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool remove_unused_asof_joins(RuleContext& context) {
  return rewrite_with_uses(context.plan, [](PlanPtr& node, const UsedColumns& used) {
    const auto* join = node->as<AsofJoin>();
    if (!join || !join->keeps_unmatched() || used.contains_any(output_columns(join->right()))) {
      return false;
    }
    if (repeats_left_rows(*join) || is_volatile_node(*join) || is_volatile_plan(join->right()))
      return false;
    node = std::move(node->left());
    return true;
  });
}

}  // namespace asofdb
