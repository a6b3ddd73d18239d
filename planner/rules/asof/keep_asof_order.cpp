// An ASOF join has its left input's order, as far as the ties of an enclosing ASOF join are
// concerned. The operator yields its rows in time order, so where that matters the left rows are
// numbered and sorted back.

#include <unordered_set>

#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/row_order.h"

#include "planner/rules/rules.h"

namespace asofdb {

bool keep_asof_order(RuleContext& context) {
  std::unordered_set<const PlanNode*> done;
  return rewrite_with_order_needs(context.plan.root, [&](PlanPtr& node, OrderNeed need) {
    if (node->kind != PlanKind::AsofJoin || need != OrderNeed::Written) return false;
    if (!done.insert(node.get()).second) return false;
    const ExprPtr position = number_rows(node->left(), "left_row", context.columns);
    node = make_sort(std::move(node), {{position}});
    return true;
  });
}

}  // namespace asofdb
