#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/operators/sort/sorter.h"
#include "executor/operators/window/range_aggregator.h"

namespace asofdb {

// A Window node, in positions of the stored rows.
struct WindowLayout {
  std::vector<Type> types;
  Positions partition_keys;
  std::optional<Positions> peer_keys;  // if any call needs peer groups
  std::vector<PlacedWindowCall> calls;
  // The result is these, and then the calls.
  Positions output;
};

// What is known of the rows that a slab's first partition had before those in hand.
struct PartitionPast {
  DroppedRows dropped;
  // For each call: if it is a running aggregate, one state for those rows.
  std::vector<std::shared_ptr<const StateArray>> states;
  std::shared_ptr<Arena> arena;
};

// Sorted rows in memory, of which [begin, end) have all that their results depend on.
struct WindowSlab {
  WindowRows rows;
  uint32_t begin = 0;
  uint32_t end = 0;
  PartitionPast past;
  OuterPartitions outer;
  std::vector<std::optional<RangeAggregator>> aggregators;  // for each call
};

// Turns the slabs of a sort into ones that can be evaluated. Where a partition goes on in the next
// slab, it carries over only the rows that later results depend on. So a partition may be larger
// than memory.
class WindowSlabs {
 public:
  WindowSlabs(WindowLayout layout, std::shared_ptr<SortedSlabs> sorted, OperatorContext context);

  const WindowLayout& layout() const { return layout_; }
  size_t count() const { return sorted_->count(); }
  // Call first. Where calls need the totals of partitions that span slabs, reads all the slabs once
  // to find them.
  Task<void> find_totals();
  // Call `count` times at most, one call at a time.
  Task<std::unique_ptr<WindowSlab>> next();

 private:
  Task<std::shared_ptr<const PartitionTotals>> total_first_partition(const WindowSlab& slab,
                                                                     uint32_t end);
  Task<std::shared_ptr<const StateArray>> state_after(const WindowSlab& slab, size_t index,
                                                      const PlacedWindowCall& call, uint32_t begin,
                                                      uint32_t end,
                                                      AggregateContext& aggregate) const;
  Task<SortedBatch> after_carried(SortedBatch rows);
  Task<void> copy_rows(const SortedBatch& rows, uint32_t begin, BatchList& copies) const;
  uint32_t first_incomplete(const WindowRows& rows, uint32_t begin) const;
  Task<void> carry_over(WindowSlab& slab);
  Task<void> drop_rows(const WindowSlab& slab, uint32_t begin, uint32_t end);

  const WindowLayout layout_;
  const std::shared_ptr<SortedSlabs> sorted_;
  const OperatorContext context_;
  size_t slabs_made_ = 0;
  BatchList carried_;
  uint32_t carried_and_done_ = 0;  // how many of the carried rows have had their results
  PartitionPast past_;
  // For each slab, of its first partition if that began earlier. Then a null pointer.
  std::vector<std::shared_ptr<const PartitionTotals>> totals_;
};

}  // namespace asofdb
