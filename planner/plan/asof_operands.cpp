#include "planner/plan/asof_operands.h"

#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {

void set_times(AsofJoin& join, const JoinBound& bound) {
  join.left_time = bound.left;
  join.right_time = bound.right;
  join.is_strict = bound.is_strict;
  join.direction = bound.is_upper ? AsofDirection::Backward : AsofDirection::Forward;
}

ExprPtr guarded_left_operand(const TimeJoin& join, const ExprPtr& operand) {
  const ExprPtr condition = make_and(join.left_conjuncts);
  if (join.left_conjuncts.empty() || is_volatile(*condition) || !may_raise(*operand))
    return operand;
  return make_case({condition, operand, make_constant(Value::null(operand->type))});
}

void guard_left_operands(AsofJoin& join) {
  for (TimeJoinKey& key : join.keys) key.left = guarded_left_operand(join, key.left);
  join.left_time = guarded_left_operand(join, join.left_time);
  if (join.exact_left_time) join.exact_left_time = guarded_left_operand(join, join.exact_left_time);
}

void match_precisions(AsofJoin& join) {
  const ExprPtr left = without_added_digits(join.left_time);
  const ExprPtr right = without_added_digits(join.right_time);
  if (left == join.left_time && right == join.right_time) return;
  join.exact_left_time = left;
  if (right == join.right_time) return;
  const bool is_backward = join.direction == AsofDirection::Backward;
  const Toward toward = join.direction == AsofDirection::Nearest ? Toward::NearerOrEarlier
                        : is_backward != join.is_strict          ? Toward::Earlier
                                                                 : Toward::Later;
  join.left_time = as_rounded_micros(left, toward);
  join.right_time = right;
}

}  // namespace asofdb
