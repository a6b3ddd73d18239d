// A second bound on an ASOF join's right time, from the far side, rejects every row beyond the
// first that it rejects. So it is tested on the match alone, and at a constant distance it is a
// tolerance. Not for a shift by months, or by days that vary, which does not keep times in order.

#include "functions/asof/asof_distance.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/time_join_node.h"
#include "planner/rules/rules.h"
#include "planner/simplify/join_bounds.h"
#include "planner/simplify/order_preserving.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

bool is_backward(const AsofJoin& join) {
  return join.direction == AsofDirection::Backward;
}

bool is_call_of_two(const Expr& expr, std::string_view name) {
  return expr.is(ExprKind::Call) && expr.args.size() == 2 && expr.function->name == name;
}

// Such as `left - right <= x`.
bool bounds_difference(const Expr& conjunct, const AsofJoin& join, const ColumnSet& right,
                       const Settings& settings) {
  if (!conjunct.is(ExprKind::Compare) || is_volatile(conjunct)) return false;
  const size_t side = columns_of(*conjunct.args[0]).intersects(right) ? 0 : 1;
  const CompareOp op = side == 0 ? conjunct.op : mirror(conjunct.op);
  const Expr& difference = *conjunct.args[side];
  if ((op != CompareOp::Less && op != CompareOp::LessEqual) || !is_call_of_two(difference, "-") ||
      columns_of(*conjunct.args[1 - side]).intersects(right)) {
    return false;
  }
  const size_t time = is_backward(join) ? 1 : 0;
  const Type type = difference.args[time]->type;
  return (type.is_timestamp() || type.is(TypeId::Date) || type.is_integer()) &&
         !columns_of(*difference.args[1 - time]).intersects(right) &&
         rises_with(difference.args[time], join.right_time, settings);
}

// The `x` of `right >= left - x`, as AsofJoin::tolerance wants it. Otherwise a null pointer.
ExprPtr tolerance_of(const JoinBound& bound, const AsofJoin& join, const ResolveContext& context) {
  const Expr& moved = *without_added_digits(bound.left);
  if (!same_expr(*without_added_digits(bound.right), *join.right_time) ||
      !is_call_of_two(moved, is_backward(join) ? "-" : "+") ||
      !same_expr(*moved.args[0], *join.measured_left_time()) ||
      !moved.args[1]->is(ExprKind::Constant)) {
    return nullptr;
  }
  const Type time = join.right_time->type;
  ExprPtr distance = moved.args[1];
  if (distance->type.is_integer() && (time.is_integer() || time.is(TypeId::Date))) {
    const Type type = time.is_integer() ? TypeId::Numeric : TypeId::Int8;
    distance = simplify_value(coerce(distance, type, Coercion::Explicit, context), context);
  } else if (!time.is_timestamp() || !distance->type.is_interval()) {
    return nullptr;
  } else if (const auto span = distance->value.as<Interval>();
             span.months < 0 || span.days < 0 || span.ticks < 0) {
    return nullptr;  // an equal time, which any tolerance passes, might fail the bound
  }
  try {
    check_tolerance(distance->value);
  } catch (const SqlError&) {
    return nullptr;
  }
  return distance;
}

// Whether a day or a month earlier can be later, so that the bound rejects an equal time.
bool may_turn_back(const AsofJoin& join, const Settings& settings) {
  const Value& tolerance = join.tolerance->value;
  return tolerance.type().is_interval() &&
         !has_fixed_length(tolerance, join.right_time->type, settings);
}

}  // namespace

bool limit_asof_distance(PlanPtr& node, RuleContext& context) {
  auto* join = node->as<AsofJoin>();
  if (!join || join->extra_conjuncts.empty() || !join->takes_closest() || !join->bounds_time ||
      join->direction == AsofDirection::Nearest || !context.settings().enable_asof_operator) {
    return false;
  }
  const Settings& settings = context.settings();
  const ColumnSet right = output_set(*join->right());
  ExprList others;
  ExprList far_bounds;
  bool has_new_tolerance = false;
  for (const ExprPtr& conjunct : join->extra_conjuncts) {
    const std::optional<JoinBound> bound = as_join_bound(*conjunct, right);
    const bool is_far = bound ? bound->is_upper != is_backward(*join) &&
                                    rises_with(bound->right, join->right_time, settings)
                              : bounds_difference(*conjunct, *join, right, settings);
    if (is_far && bound && !join->tolerance) {
      join->tolerance = tolerance_of(*bound, *join, context.resolve);
      has_new_tolerance = join->tolerance != nullptr;
      if (has_new_tolerance && !bound->is_strict && !may_turn_back(*join, settings)) continue;
    }
    (is_far ? far_bounds : others).push_back(conjunct);
  }
  // A join with other conjuncts tries candidate after candidate, and needs these bounds to stop.
  ExprList& tested = others.empty() ? join->match_conjuncts : others;
  tested.insert(tested.end(), far_bounds.begin(), far_bounds.end());
  if (others.size() == join->extra_conjuncts.size()) return has_new_tolerance;
  join->extra_conjuncts = std::move(others);
  return true;
}

}  // namespace asofdb
