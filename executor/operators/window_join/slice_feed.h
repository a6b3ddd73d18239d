#pragma once

#include <memory>
#include <vector>

#include "executor/operators/asof/sweep.h"
#include "executor/operators/window_join/call_states.h"
#include "executor/temporal/range_runs.h"
#include "executor/temporal/slice_payload.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// The right columns that the join's calls and further conjuncts read.
ColumnList aggregated_columns(const WindowJoin& node);

// Small, so that a slice stays in the cache beside the states, and few rows are read in vain at the
// ends of a worker's span of time.
inline uint64_t fed_slice_rows(const JoinContext& join) {
  return join.slice_rows() / 10;
}

// Reads a slice of the right side, and feeds its rows to the aggregates. That is in the order in
// which they are stored, unless a call needs time order. One for each worker.
class SliceFeed {
 public:
  // The side's payload is `aggregated_columns`.
  SliceFeed(const WindowJoin& node, Side& right, const RangeSetup& setup);

  // Every row has a key, even in a join without any.
  Task<void> read(size_t slice);
  // Puts the rows in time order, and readies them for a sweep.
  void sort();
  const SliceRows& rows() const { return rows_; }

  // Adds each of those rows to its group. Nothing is computed for a row of group 0, so it raises no
  // error. Overwrites `groups`.
  void feed(std::span<uint32_t> groups, CallStates& states);

 private:
  void feed_as_stored(std::span<uint32_t> groups, CallStates& states);
  void feed_in_time_order(std::span<uint32_t> groups, CallStates& states);
  Batch read_payload(size_t piece, Selection batch, uint32_t kept);
  void feed_batch(Batch rows, uint32_t* groups, CallStates& states);
  Rows select(uint32_t count, const uint32_t* groups, uint32_t* selected_groups) const;

  const WindowJoin& node_;
  const JoinContext& join_;
  std::unique_ptr<SideReader> reader_;
  bool needs_time_order_;
  SliceRows rows_;
  SortedRows sorted_;
  bool is_sorted_ = false;
  SlicePayload payload_;
  PodArray<uint32_t> stored_groups_;
  Evaluator conjuncts_;
  Evaluator operands_;  // each call's arguments, and then its filter
  PodArray<uint32_t> listed_rows_;
  PodArray<uint32_t> filtered_groups_;
};

}  // namespace asofdb
