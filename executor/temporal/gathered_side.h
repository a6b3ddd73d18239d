#pragma once

#include "executor/temporal/partitioned_side.h"

namespace asofdb {

// Any input. It is read whole before the slices are chosen, since only then are its times known.
class GatheredSide final : public PartitionedSide {
 public:
  GatheredSide(const SideColumns& columns, const JoinContext& join)
      : PartitionedSide(columns, join), rows_(join) {}

  // To be filled before anything else is called.
  GatheredRows& rows() { return rows_; }

  void add_samples(std::vector<TimeSample>& samples) const override;
  OrdinalRange time_range() const override;
  bool needs_sort() const override;

 private:
  std::vector<ChunkSize> chunk_sizes() const override;
  Task<std::vector<Batch>> take_chunks(size_t first, size_t end) override;

  GatheredRows rows_;
};

}  // namespace asofdb
