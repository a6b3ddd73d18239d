#pragma once

#include <vector>

#include "executor/open_stream.h"
#include "executor/temporal/side.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// What an ASOF join reads, tests and yields, whichever way it runs.
struct JoinShape {
  // The columns that `later_is_closer` and `within_tolerance` read: the left time, a candidate's
  // time, and for nearest the later candidate's.
  static constexpr ColumnId tested_times[] = {0, 1, 2};

  // Yields the `needed` columns. Throws 22023 for a bad tolerance.
  JoinShape(const AsofJoin& node, const ColumnSet& needed, const QueryContext& query);

  // If so, the times come last in each payload, and are not yielded.
  bool tests_times() const { return later_is_closer || within_tolerance; }

  std::vector<Search> searches;  // two for nearest, the backward one first
  bool keeps_unmatched;
  ExprPtr later_is_closer;
  ExprPtr within_tolerance;
  // How far apart the ordinals of a match can be, if that is known.
  std::optional<Int128> reach;

  SideColumns left;
  SideColumns right;
  ColumnList output;
};

// The join's keys, with nothing known of their values.
std::vector<KeyColumn> hashed_key_columns(const AsofJoin& node);

// Those of the filters from above that may move into the left input. One on a right column may not
// move at all, since removing the closest row would let a more distant one match.
RuntimeFilters filters_for_left(const AsofJoin& node, RuntimeFilters filters);

}  // namespace asofdb
