#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "executor/operators/asof/gathered_rows.h"
#include "executor/operators/asof/side.h"

namespace asofdb {

// An input in any order. It is read whole, and then each cache-sized run of it is partitioned by
// slice, so that a slice is one piece from each run. Runs spill when memory is short.
class GatheredSide final : public Side {
 public:
  GatheredSide(const SideColumns& columns, const JoinContext& join);

  // To be filled before anything else is called.
  GatheredRows& rows() { return rows_; }

  void add_samples(std::vector<TimeSample>& samples) const override;
  OrdinalRange time_range() const override;
  bool needs_sort() const override;
  Task<void> divide(const TimeSlices& slices, Travel travel) override;
  std::unique_ptr<SideReader> open() override;

 private:
  class Reader;

  // Consecutive chunks. Slice `first_slice + i` has rows [offsets[i], offsets[i + 1]).
  struct Run {
    size_t first_chunk = 0;
    size_t end_chunk = 0;
    uint32_t first_slice = 0;
    std::vector<uint32_t> offsets;
    Batch rows;
    std::vector<SpillExtent> spilled;  // for each slice, in place of `rows`
  };

  void plan_runs(size_t slice_count);
  Task<void> partition_runs(const TimeSlices& slices);
  void partition(std::span<const Batch> chunks, const TimeSlices& slices, Run& run) const;
  Task<void> spill(Run& run);

  JoinContext join_;
  std::vector<Type> types_;
  bool has_keys_;
  GatheredRows rows_;
  std::vector<Run> runs_;
  std::atomic<size_t> next_run_ = 0;
};

}  // namespace asofdb
