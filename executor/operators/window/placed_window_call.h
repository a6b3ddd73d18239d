#pragma once

#include <optional>
#include <vector>

#include "executor/operators/window/frames.h"

namespace asofdb {

// A WindowCall, in positions of the stored rows.
struct PlacedWindowCall {
  PlacedWindowCall(const WindowCall& call, const Window& window, InputColumns& columns,
                   const FunctionContext& functions);

  bool needs_peer_groups() const;
  // Whether it aggregates from the start of the partition, so that one state can stand for the
  // rows that no later frame could end in.
  bool is_running_aggregate() const { return aggregate && frames.starts_with_partition(); }
  bool is_total() const { return aggregate && frames.is_whole_partition(); }
  // Whether it needs the PartitionTotals of a partition that is not all in hand.
  bool needs_totals() const;
  // The places [first, second) that the result at `place` depends on, itself among them, given
  // the totals.
  std::pair<int64_t, int64_t> reach(const WindowRows& rows, uint32_t place) const;

  WindowFunction function;
  AggregateFunctionPtr aggregate;
  std::vector<Operand> args;
  std::optional<Operand> filter;
  FrameFinder frames;
};

// What has been dropped of the first partition of some rows, which began in an earlier slab.
struct DroppedRows {
  uint64_t rows = 0;
  uint64_t peer_groups = 0;
};

// Of a whole partition.
struct PartitionTotals {
  uint64_t rows = 0;
  std::vector<Value> results;  // for each call, if it is_total
};

// What is known of the partitions at the two ends of some rows, which may go on beyond them.
struct OuterPartitions {
  // Null for a partition that is all in hand, or where no call needs totals.
  const PartitionTotals* totals_at(const WindowRows& rows, const PlaceContext& places,
                                   uint32_t i) const {
    if (places.partition_begin[i] == 0 && first) return first.get();
    return places.partition_end[i] == rows.size() ? last.get() : nullptr;
  }

  DroppedRows dropped;
  std::shared_ptr<const PartitionTotals> first;
  std::shared_ptr<const PartitionTotals> last;
};

// For any function but an aggregate.
Vector evaluate_window_function(const PlacedWindowCall& call, const WindowRows& rows,
                                const PlaceContext& places, const OuterPartitions& outer);

}  // namespace asofdb
