#pragma once

#include <memory>
#include <vector>

#include "executor/operators/range/stored_history.h"

namespace asofdb {

// Both inputs of a join on a TimeRange, opened by one of three strategies, which EXPLAIN names:
//
// - slices: for a short band around each left row's time, over a table. Both sides are read a slice
//   of time at a time, and the right slices overlap by the band.
// - seek: for a few left rows and a large table. Only the spans of time within their ranges are
//   read.
// - history: for anything else. The right side is stored by key and time, and the left streams past
//   it. If it spills, the left is sorted too.
struct RangeInputs {
  // The rows that the joiners yield, which have the `output` columns. Call it once.
  Stream join(const MakeRunJoiner& joiner, ColumnList output);

  std::shared_ptr<RangeSetup> setup;
  // Null unless the strategy is history, as it is for a Right or Full join. For those it also has
  // the right rows that can match nothing.
  std::shared_ptr<const StoredHistory> history;
  // The left rows are in one of these.
  Stream streamed_left;
  std::vector<std::shared_ptr<RunSupply>> supplies;
};

// The node gives its inputs, keys and left conjuncts. Its type tells which side's unmatched rows
// may be left out, and where `context.filters` may go. The payloads are what runs and histories
// must carry. The caller tests the extra and the fallible conjuncts.
Task<RangeInputs> open_range_inputs(const TimeJoin& node, const TimeRange& range,
                                    ExprList left_payload, ExprList right_payload,
                                    OpenContext context);

// Both inputs as sides, for a join whose right rows are points and that stores none of them. Its
// strategy is `seek` as above, or else named as an ASOF join's sweep is.
struct RangeSides {
  std::shared_ptr<RangeSetup> setup;
  std::unique_ptr<Side> left;
  std::unique_ptr<Side> right;
  // For a seek, the ranges of the left rows.
  std::vector<OrdinalRange> sought_ranges;
};
Task<RangeSides> open_range_sides(const TimeJoin& node, const TimeRange& range,
                                  ExprList left_payload, ExprList right_payload,
                                  OpenContext context);

}  // namespace asofdb
