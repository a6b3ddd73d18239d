#pragma once

#include <optional>
#include <vector>

#include "functions/resolve.h"
#include "planner/plan/time_join_node.h"

// The ranges that a join's conjuncts set, and what can be told of one.
namespace asofdb {

struct RangeCondition {
  TimeRange range;
  // The conjuncts that pairs within the range must still pass,
  ExprList remaining;
  // and those of them that have no part in the range.
  ExprList unrelated;
};

// Each way to make a range of the conjuncts, which exclude the join's keys. One that has two
// bounds comes before any that has one.
std::vector<RangeCondition> range_conditions(const ExprList& conjuncts, const ColumnSet& right,
                                             const ResolveContext& context);

// The same pairs, for a join whose inputs are swapped.
TimeRange flipped(TimeRange range);
// Swaps the inputs of an Inner, Left, Right or Full join.
void flip(RangeJoin& join);

// Whether every bound is on one right time, so that a left row's matches are neighbours among its
// key's rows in time order. Otherwise right rows are intervals.
bool has_right_points(const TimeRange& range);

// A value that lies about `shift` from `base`, which is `scale` of its units to one of the base's.
struct RoughShift {
  ExprPtr base;
  double shift = 0;
  double scale = 1;
};
// Sees through casts, constants that are added, and open ends. A month counts as 30 days.
RoughShift rough_shift(const ExprPtr& expr);

// If the right time lies between two constant distances from a left time: about how far those are
// apart, in the units that the right time stores.
std::optional<double> band_width(const TimeRange& range);

// A range join looks up this many left rows at most in its right table, rather than reading it all.
constexpr uint64_t max_range_probes = 1 << 17;
bool are_few_probes(double left_rows, double right_rows);

}  // namespace asofdb
