// A subquery in the select list or WHERE does not disturb the order of the rows that it is applied
// to, and users rely on that. So the join that stands for it, or a left join, is marked where the
// order is needed, and is then neither reordered nor flipped.

#include "planner/plan/join_nodes.h"
#include "planner/properties/row_order.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool keep_row_order(RuleContext& context) {
  return rewrite_with_order_needs(context.plan.root, [](PlanPtr& node, bool is_order_needed) {
    auto* join = node->as<Join>();
    if (!join || join->keeps_left_order || !is_order_needed) return false;
    join->keeps_left_order = row_order(*join).shows_order_by;
    return join->keeps_left_order;
  });
}

}  // namespace asofdb
