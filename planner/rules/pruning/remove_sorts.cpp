// Removes a Sort whose order nothing above can see, such as one under a join or a sum. One under
// LIMIT, a window, string_agg or the right side of an ASOF join stays.

#include "planner/plan/plan_analysis.h"
#include "planner/properties/row_order.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool remove_sorts(RuleContext& context) {
  return rewrite_with_order_needs(context.plan.root, [](PlanPtr& node, bool is_order_needed) {
    bool changed = false;
    while (!is_order_needed && node->kind == PlanKind::Sort && !is_volatile_node(*node)) {
      node = std::move(node->input());
      changed = true;
    }
    return changed;
  });
}

}  // namespace asofdb
