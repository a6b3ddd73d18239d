// A view's barrier also keeps its joins from being ordered together with the reader's. It is not
// needed if none of the filters and joins above it can raise an error or has an effect.

#include "planner/plan/plan_analysis.h"
#include "planner/properties/failures.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool has_visible_effect(const PlanNode& node) {
  return node_may_raise(node) || is_volatile_node(node) || any_expr(node, may_raise);
}

// Whether a join's other input runs at all can depend on hidden rows, so all of that counts.
bool could_reveal_rows(const PlanNode& node) {
  if (node.kind == PlanKind::Join) return any_node(node, has_visible_effect);
  return node.kind == PlanKind::Filter && has_visible_effect(node);
}

bool remove_unneeded_barriers(PlanNode& node) {
  if (could_reveal_rows(node)) return false;
  bool changed = false;
  if (auto* project = node.as<Project>(); project && project->is_barrier) {
    project->is_barrier = false;
    changed = true;
  }
  for (const PlanPtr& input : node.inputs) changed |= remove_unneeded_barriers(*input);
  return changed;
}

}  // namespace

bool remove_barriers(RuleContext& context) {
  return any_node(*context.plan.root, is_barrier) && remove_unneeded_barriers(*context.plan.root);
}

}  // namespace asofdb
