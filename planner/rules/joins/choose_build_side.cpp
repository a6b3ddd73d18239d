// The executor builds its hash table on a join's right input. This swaps the inputs where that is
// cheaper, which turns Left, Semi and Anti into Right, RightSemi and RightAnti.

#include "planner/estimate/estimator.h"
#include "planner/estimate/join_estimates.h"
#include "planner/plan/plan_analysis.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool choose_build_side(RuleContext& context) {
  context.estimator.estimate_all(context.plan.root);
  bool changed = false;
  edit_each_node(*context.plan.root, [&](PlanNode& node) {
    auto* join = node.as<Join>();
    if (!join || join->keeps_left_order || !is_cheaper_flipped(work_of(*join))) return;
    join->type = *flipped(join->type);
    std::swap(join->left(), join->right());
    changed = true;
  });
  return changed;
}

}  // namespace asofdb
