#pragma once

#include <span>
#include <vector>

#include "executor/operators/window/placed_window_call.h"

namespace asofdb {

// States of one aggregate, numbered from 0.
class StateArray {
 public:
  StateArray(const AggregateFunction& function, MemoryPool& pool)
      : stride_(function.state_size()), bytes_(&pool) {}

  // Adds empty states and returns the number of the first.
  uint32_t add(size_t count) {
    bytes_.resize((size_ + count) * stride_, std::byte{0});
    return std::exchange(size_, size_ + count);
  }
  AggregateStates states() const { return {bytes_.data(), stride_}; }

 private:
  size_t stride_;
  size_t size_ = 0;
  PodArray<std::byte> bytes_;
};

// States to be added to others, in the order listed.
struct StateMerges {
  void add(uint32_t target, uint32_t source) {
    targets.push_back(target);
    sources.push_back(source);
  }
  void apply(const AggregateFunction& function, AggregateStates into, AggregateStates from,
             AggregateContext& context) const {
    function.combine(into, {targets.data(), targets.size()}, from, {sources.data(), sources.size()},
                     context);
  }

  PodArray<uint32_t> targets;
  PodArray<uint32_t> sources;
};

// Adds ranges of places to aggregate states. With its tree of states for blocks of rows, a range of
// any length takes logarithmic time. Const methods are thread-safe.
class RangeAggregator {
 public:
  struct Range {
    uint32_t state;
    uint32_t begin;
    uint32_t end;
  };

  // Both must outlive this.
  RangeAggregator(const PlacedWindowCall& call, const SortedBatch& rows, MemoryPool& pool)
      : call_(call), rows_(rows), tree_(*call.aggregate, pool) {}

  // Does nothing if the call's frames are all short.
  Task<void> build_tree(uint32_t largest_partition, OperatorContext context);

  // Each state may appear once. What it gains may refer to memory of this object.
  void add(std::span<const Range> ranges, AggregateStates states, AggregateContext& context) const;
  // Likewise, but a row at a time, so that floats are summed in order.
  void add_rows(std::span<const Range> ranges, AggregateStates states,
                AggregateContext& context) const;

 private:
  void add_nodes(uint32_t state, size_t level, size_t begin, size_t end, StateMerges& merges) const;

  const PlacedWindowCall& call_;
  const SortedBatch& rows_;
  StateArray tree_;
  std::vector<uint32_t> level_starts_;  // the first node of each, from the blocks up
  std::vector<std::vector<Arena>> arenas_;
};

}  // namespace asofdb
