#pragma once

#include <vector>

#include "executor/open_stream.h"
#include "executor/temporal/pair_filter.h"
#include "executor/temporal/side.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// What an ASOF join reads, tests and yields, whichever way it runs. Each side's payload is the
// columns that it yields, then what only the join needs.
struct JoinShape {
  // The columns that `later_is_closer` and `within_tolerance` read: the left time, a candidate's
  // time, and for nearest the later candidate's.
  static constexpr ColumnId tested_times[] = {0, 1, 2};

  struct TieKey {
    size_t position;  // in the right payload
    bool descending;
    bool nulls_first;
  };

  // An inequality that the further conditions imply, by which a walk skips rows.
  struct Bound {
    size_t left_position;  // in the payloads
    size_t right_position;
    bool is_upper;  // right <= left
    bool is_strict;
    // Where an operand is NULL because it has failed, the condition itself must be tested.
    bool left_can_fail;
    bool right_can_fail;
    bool holds_at_equal_times_only;  // as for a sequence number
    bool rises_with_time;
  };

  // Yields at least the `needed` columns. Throws 22023 for a bad tolerance.
  JoinShape(const AsofJoin& node, ColumnSet needed, const QueryContext& query);

  // If so, the times come last in each payload.
  bool tests_times() const { return later_is_closer || within_tolerance; }
  PairFilter make_filter(const ExprList& conjuncts, const FunctionContext& context) const;
  // Otherwise the last of tied rows to arrive is the closest.
  bool orders_ties() const { return prefers_first || !tie_keys.empty(); }

  std::vector<Search> searches;  // two for nearest, the backward one first
  bool keeps_unmatched;
  ExprPtr later_is_closer;
  ExprPtr within_tolerance;
  // How far apart the ordinals of a match can be, if that is known.
  std::optional<Int128> reach;
  ExprList match_conjuncts;
  std::vector<TieKey> tie_keys;
  bool prefers_first;
  std::vector<Bound> bounds;

  SideColumns left;
  SideColumns right;
  ColumnList output;
  size_t left_output_count = 0;
};

// Whether one row of each key is too little to remember, so that the join must walk.
bool must_walk(const AsofJoin& node);

// Those of the filters from above that may move into the left input. One on a right column may not
// move at all, since removing the closest row would let a more distant one match.
RuntimeFilters filters_for_left(const AsofJoin& node, RuntimeFilters filters);

}  // namespace asofdb
