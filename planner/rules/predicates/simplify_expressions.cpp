// Folds constants and normalizes every expression; see planner/simplify/simplify.h.

#include <utility>

#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/rules/rules.h"
#include "planner/simplify/simplify.h"

namespace asofdb {

bool simplify_expressions(PlanPtr& node, RuleContext& context) {
  bool changed = false;
  auto* time_join = node->as<TimeJoin>();
  ExprList* conjuncts = time_join ? &time_join->extra_conjuncts : conjuncts_in(*node);
  // Taken out, so that they are simplified once, as predicates.
  const ExprList written = conjuncts ? std::exchange(*conjuncts, {}) : ExprList{};
  rewrite_exprs(*node, [&](ExprPtr& expr) {
    ExprPtr simple = simplify_value(expr, context.resolve);
    changed |= simple != expr;
    expr = std::move(simple);
  });
  if (!conjuncts) return changed;
  *conjuncts = simplify_conjuncts(written, context.resolve);
  changed |= *conjuncts != written;
  if (node->kind == PlanKind::Filter && conjuncts->empty()) node = std::move(node->input());
  return changed;
}

}  // namespace asofdb
