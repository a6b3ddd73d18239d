#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "executor/temporal/gathered_rows.h"
#include "executor/temporal/side.h"

namespace asofdb {

// An input in any order. Each run of it is partitioned by slice, so that a slice is one piece from
// each run. Runs spill when memory is short. Subclasses supply the rows, in chunks.
class PartitionedSide : public Side {
 public:
  // Without `has_ids`, rows with equal times are supplied in written order. With it, their ids
  // follow the payload.
  PartitionedSide(const SideColumns& columns, const JoinContext& join, bool has_ids = false);

  Task<void> divide(const TimeSlices& slices, SliceOrder slice_order) final;
  std::unique_ptr<SideReader> open() final;

 protected:
  struct ChunkSize {
    size_t rows;
    size_t bytes;
  };

  // In input order. They may be overestimates.
  virtual std::vector<ChunkSize> chunk_sizes() const = 0;
  // Thread-safe. Hands over chunks [first, end) as gathered rows, once.
  virtual Task<std::vector<Batch>> take_chunks(size_t first, size_t end) = 0;

  // Wide rows count as several, so that a slice's bytes are bounded too.
  static uint64_t sample_weight(ChunkSize size) { return std::max(size.rows, size.bytes / 48); }

  JoinContext join_;
  std::vector<Type> types_;
  bool has_ids_;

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

  bool has_keys_;
  std::vector<Run> runs_;
  std::atomic<size_t> next_run_ = 0;
  LazySpillFile spill_file_;
};

}  // namespace asofdb
