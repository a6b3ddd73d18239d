#pragma once

#include <span>
#include <vector>

#include "executor/operators/window/placed_window_call.h"
#include "executor/operators/window/state_tree.h"

namespace asofdb {

// Adds ranges of places to aggregate states. With its tree of states for blocks of rows, a range of
// any length takes logarithmic time. Const methods are thread-safe.
class RangeAggregator {
 public:
  // Both must outlive this.
  RangeAggregator(const PlacedWindowCall& call, const SortedBatch& rows, MemoryPool& pool)
      : call_(call), rows_(rows), nodes_(*call.aggregate, pool) {}

  // Does nothing if the call's frames are all short.
  Task<void> build_tree(uint32_t largest_partition, OperatorContext context);

  // Each state may appear once. What it gains may refer to memory of this object.
  void add(std::span<const StateRange> ranges, AggregateStates states,
           AggregateContext& context) const;
  // Likewise, but a row at a time, so that floats are summed in order.
  void add_rows(std::span<const StateRange> ranges, AggregateStates states,
                AggregateContext& context) const;

 private:
  const PlacedWindowCall& call_;
  const SortedBatch& rows_;
  StateTree tree_;  // its leaves are the blocks
  StateArray nodes_;
  std::vector<std::vector<Arena>> arenas_;
};

}  // namespace asofdb
