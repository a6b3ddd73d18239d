#pragma once

#include "functions/asof/asof_distance.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// Whether a pair of rows is within the join's tolerance. Throws 22023 if that is not valid.
inline ExprPtr tolerance_test(const AsofJoin& join, const FunctionContext& context) {
  const ToleranceSides sides = join.direction == AsofDirection::Backward  ? ToleranceSides::Before
                               : join.direction == AsofDirection::Forward ? ToleranceSides::After
                                                                          : ToleranceSides::Both;
  return make_within_tolerance(join.measured_left_time(), join.right_time, sides, join.tolerance,
                               context);
}

}  // namespace asofdb
