// An ASOF join yields its rows in time order. Where nothing above can see that, one that looks
// forward may run from the latest time to the earliest, which spares it a pass over the right side.

#include "planner/plan/time_join_node.h"
#include "planner/properties/row_order.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool relax_asof_order(RuleContext& context) {
  return rewrite_with_order_needs(context.plan.root, [](PlanPtr& node, bool is_order_needed) {
    auto* join = node->as<AsofJoin>();
    if (!join || is_order_needed || join->direction != AsofDirection::Forward) return false;
    join->keeps_time_order = false;
    return true;
  });
}

}  // namespace asofdb
