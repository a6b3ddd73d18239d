#pragma once

#include <memory>
#include <vector>

#include "executor/temporal/partitioned_side.h"
#include "executor/temporal/table_side.h"

namespace asofdb {

// A table that is far from time order. Its times can be sampled in place, so its rows go straight
// from the blocks into their partitions.
class UnorderedTableSide final : public PartitionedSide {
 public:
  UnorderedTableSide(std::unique_ptr<TableSide> table, const SideColumns& columns,
                     const JoinContext& join)
      : PartitionedSide(columns, join, !table->has_ties_in_order()), table_(std::move(table)) {}

  // To be run before anything else is called.
  Task<void> sample();

  void add_samples(std::vector<TimeSample>& samples) const override;
  OrdinalRange time_range() const override { return table_->time_range(); }
  bool needs_sort() const override { return table_->needs_sort(); }

 private:
  std::vector<ChunkSize> chunk_sizes() const override;
  Task<std::vector<Batch>> take_chunks(size_t first, size_t end) override;

  std::unique_ptr<TableSide> table_;
  std::vector<TimeSample> samples_;
};

}  // namespace asofdb
