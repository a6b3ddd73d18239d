#pragma once

#include "planner/plan/time_join_node.h"
#include "planner/simplify/join_bounds.h"

// Setting an ASOF join's times and keys, for the binder and for the rules that make such joins.
namespace asofdb {

// The join then seeks the closest row within the bound.
void set_times(AsofJoin& join, const JoinBound& bound);

// No 64-bit scale holds the times of both precisions. So the right time keeps its own, which keeps
// its rows apart and in place, and the left time is converted so that it finds the same rows.
// Call it once, when the direction is final.
void match_precisions(AsofJoin& join);

// The operator computes every left row's keys and time, even if a conjunct leaves it unmatched.
// This keeps those that can fail from such rows.
void guard_left_operands(AsofJoin& join);
ExprPtr guarded_left_operand(const TimeJoin& join, const ExprPtr& operand);

}  // namespace asofdb
