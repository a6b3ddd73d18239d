// Carries a bound on an ASOF join's left time to its right input. Looking back, `l.t < c` gives
// `r.t < c`. The bound on the other side needs a tolerance of fixed length: `l.t >= c` then gives
// `r.t >= c - x`. Looking forward mirrors this, and nearest needs the tolerance on both sides.

#include <cmath>

#include "common/types/numeric/numeric.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/properties/facts.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/order_preserving.h"
#include "planner/simplify/simplify.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// Whether moving by the tolerance keeps times in their order, and never wraps around.
bool has_fixed_tolerance(const AsofJoin& join, const Settings& settings) {
  if (!join.tolerance || !join.tolerance->is(ExprKind::Constant)) return false;
  const Value& tolerance = join.tolerance->value;
  const Type time = join.right_time->type;
  if (time.is(TypeId::Time)) return false;
  if (tolerance.type().is(TypeId::Float8)) return std::isfinite(tolerance.as<double>());
  if (!tolerance.type().is_interval()) return numeric_of(tolerance).is_finite();
  return has_fixed_length(tolerance, time, settings);
}

// What is known of the left time, as a range of the right time's type.
ValueRange left_time_range(const AsofJoin& join, const Facts& left, RuleContext& context) {
  ValueRange range;
  const ExprPtr time = make_column(context.columns.size(), join.right_time->type);
  for (const ExprPtr& predicate : left.copied(join.left_time, time, context.resolve)) {
    if (tested_expr(*predicate) == time) range.intersect(range_of(*predicate));
  }
  if (range.values && !range.values->empty()) {
    return {.lower = {{range.values->front()}}, .upper = {{range.values->back()}}};
  }
  return range;
}

// A null pointer if the shifted bound is out of range.
ExprPtr shifted_bound(const AsofJoin& join, const Value& bound, bool is_lower,
                      const ResolveContext& context) {
  try {
    ExprPtr tolerance = join.tolerance;
    if (tolerance->type.is(TypeId::Int8)) {
      tolerance = coerce(tolerance, TypeId::Int4, Coercion::Explicit, context);  // days
    }
    const ExprPtr shifted =
        resolve_operator(is_lower ? "-" : "+", {make_constant(bound), tolerance}, context);
    const CompareOp op = is_lower ? CompareOp::GreaterEqual : CompareOp::LessEqual;
    const ExprPtr test =
        simplify_predicate(resolve_comparison(op, join.right_time, shifted, context), context);
    return may_raise(*test) ? nullptr : test;
  } catch (const SqlError&) {
    return nullptr;
  }
}

ExprList right_time_bounds(const AsofJoin& join, const ValueRange& left, RuleContext& context) {
  ValueRange carried;
  if (join.direction == AsofDirection::Backward) carried.upper = left.upper;
  if (join.direction == AsofDirection::Forward) carried.lower = left.lower;
  ExprList bounds;
  if (carried.lower || carried.upper) bounds = carried.to_conjuncts(join.right_time);
  if (!has_fixed_tolerance(join, context.settings())) return bounds;
  if (left.lower && !carried.lower) {
    bounds.push_back(shifted_bound(join, left.lower->value, true, context.resolve));
  }
  if (left.upper && !carried.upper) {
    bounds.push_back(shifted_bound(join, left.upper->value, false, context.resolve));
  }
  std::erase(bounds, nullptr);
  return bounds;
}

}  // namespace

bool bound_asof_time(RuleContext& context) {
  bool changed = false;
  const auto visit = [&](PlanNode& node, const JoinFacts& facts) {
    auto* join = node.as<AsofJoin>();
    if (!join || !join->bounds_time || !is_harmless(*join->right_time) ||
        is_volatile(*join->left_time))
      return;
    const ValueRange left = left_time_range(*join, facts.left, context);
    changed |=
        add_implied_predicates(join->right(), right_time_bounds(*join, left, context), context);
  };
  visit_join_facts(*context.plan.root, context.columns, context.resolve, visit);
  return changed;
}

}  // namespace asofdb
