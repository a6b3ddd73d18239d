#include "planner/properties/failures.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/keys.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

bool may_raise_on_padding(const ExprPtr& expr, const ColumnSet& columns,
                          const ResolveContext& context) {
  if (!may_raise(*expr)) return false;
  if (expr->function && !is_null_for_nulls(expr, columns, context)) return true;
  return std::ranges::any_of(
      expr->args, [&](const ExprPtr& arg) { return may_raise_on_padding(arg, columns, context); });
}

}  // namespace

bool may_raise_as_conjunct(const Expr& conjunct) {
  return !conjunct.is(ExprKind::Prefilter) && may_raise(conjunct);
}

bool is_recheck(const ExprPtr& conjunct) {
  return conjunct->is(ExprKind::Recheck);
}

const ExprPtr& without_prefilter(const ExprPtr& conjunct) {
  return conjunct->is(ExprKind::Prefilter) ? conjunct->args[0] : conjunct;
}

ExprList take_rechecks(ExprList& conjuncts) {
  ExprList rechecks;
  std::erase_if(conjuncts, [&](const ExprPtr& conjunct) {
    if (is_recheck(conjunct)) rechecks.push_back(conjunct);
    return is_recheck(conjunct);
  });
  return rechecks;
}

void make_prefilters_exact(PlanNode& node) {
  rewrite_exprs(node, [](ExprPtr& expr) {
    if (expr->is(ExprKind::Prefilter)) expr = make_exact_prefilter(expr->args[0]);
  });
}

bool is_null_on_padding(const ExprPtr& expr, const ColumnSet& columns,
                        const ResolveContext& context) {
  return is_null_for_nulls(expr, columns, context) && !may_raise_on_padding(expr, columns, context);
}

bool node_may_raise(const PlanNode& node) {
  if (any_expr(node, may_raise_as_conjunct)) return true;
  // Set-returning functions do not say which arguments they refuse.
  if (node.kind == PlanKind::ExpandSets) return !columns_read(node).empty();
  const auto* join = node.as<Join>();
  return join && join->type == JoinType::Single &&
         !matches_at_most_once(join->right(), join->conjuncts);
}

bool subquery_may_raise(const Join& join) {
  return (join.mark_test && may_raise(*join.mark_test)) ||
         (join.type == JoinType::Single && !matches_at_most_once(join.right(), {})) ||
         any_node(join.right(), node_may_raise);
}

bool should_compute_late(const Project& project) {
  return any_expr(project, may_raise) && !is_scalar_aggregate(project.input());
}

bool is_join_key_within(const Expr& conjunct, const PlanNode& node) {
  if (!is_equality(conjunct)) return false;
  if (node.kind == PlanKind::Filter) return is_join_key_within(conjunct, node.input());
  if (node.kind != PlanKind::Join) return false;
  const ColumnSet read = columns_of(conjunct);
  for (const PlanPtr& side : node.inputs) {
    if (output_set(*side).contains_all(read)) return is_join_key_within(conjunct, *side);
  }
  // Another order of the joins may part operands that this one does not.
  const ColumnSet first = columns_of(*conjunct.args[0]);
  const ColumnSet second = columns_of(*conjunct.args[1]);
  return !first.empty() && !second.empty() && !first.intersects(second);
}

bool is_filtered_scan(const PlanNode& node) {
  const bool is_row_wise = node.kind == PlanKind::Filter || node.kind == PlanKind::Project;
  return is_row_wise ? is_filtered_scan(node.input()) : node.kind == PlanKind::Scan;
}

}  // namespace asofdb
