// As far as the ties of an enclosing ASOF join are concerned, an ASOF join or a subquery's join has
// its left input's order. But the one yields its rows in time order, and the other in any if it
// spills. So where it matters, the left rows are numbered and sorted back.

#include <unordered_set>

#include "planner/plan/plan_edit.h"
#include "planner/properties/row_order.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool keep_asof_order(RuleContext& context) {
  std::unordered_set<const PlanNode*> done;
  return rewrite_with_order_needs(context.plan.root, [&](PlanPtr& node, OrderNeed need) {
    const auto* join = node->as<Join>();
    const bool has_left_order = join ? join->keeps_left_order : node->kind == PlanKind::AsofJoin;
    if (need != OrderNeed::Written || !has_left_order || !done.insert(node.get()).second)
      return false;
    const ExprPtr position = number_rows(node->left(), "left_row", context.columns);
    node = make_sort(std::move(node), {{position}});
    return true;
  });
}

}  // namespace asofdb
