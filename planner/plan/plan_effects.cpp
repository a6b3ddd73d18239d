#include "planner/plan/plan_effects.h"

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool changes_settings(const Expr& expr) {
  return any_part(expr, [](const Expr& part) {
    return part.function && part.function->state == SharedState::Settings &&
           part.function->changes_state;
  });
}

}  // namespace

SideEffects effects_of_node(const PlanNode& node) {
  SideEffects effects;
  for_each_expr(node, [&](const ExprPtr& expr) { effects.add(*expr); });
  return effects;
}

SideEffects effects_of_plan(const PlanNode& root) {
  SideEffects effects;
  for_each_node(root, [&](const PlanNode& node) { effects.add(effects_of_node(node)); });
  return effects;
}

bool plan_writes(const PlanNode& root) {
  return any_node(root, [](const PlanNode& node) { return node.kind == PlanKind::Modify; });
}

bool plan_changes_settings(const PlanNode& root) {
  return any_node(root, [](const PlanNode& node) { return any_expr(node, changes_settings); });
}

bool plan_may_raise(const PlanNode& root) {
  return any_node(root, [](const PlanNode& node) { return any_expr(node, may_raise); });
}

}  // namespace asofdb
