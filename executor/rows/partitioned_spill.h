#pragma once

#include <mutex>
#include <vector>

#include "executor/pipeline/pipeline.h"
#include "executor/rows/packed_rows.h"
#include "executor/rows/positions.h"
#include "executor/rows/stored_rows.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// Rows on disk, divided as KeyPartitions divides their keys. A partition has its rows in the order
// of the writes. Thread-safe.
class PartitionedSpill {
 public:
  static constexpr uint32_t partition_bits = 8;
  static constexpr uint32_t partition_count = 1 << partition_bits;

  // `keys` are comparable columns. With none, all rows go to the first partition.
  PartitionedSpill(std::vector<Type> types, Positions keys, OperatorContext context);

  // How many bytes of batches are worth a `write`.
  size_t write_bytes() const;
  Task<void> write(BatchList rows);
  // Drains the stream into this file.
  Task<void> write(Stream stream);

  // These are for after the last write.
  const std::vector<SpillExtent>& extents_of(uint32_t partition) const {
    return partitions_[partition].extents;
  }
  size_t rows_of(uint32_t partition) const { return partitions_[partition].rows; }
  size_t bytes_of(uint32_t partition) const { return partitions_[partition].bytes; }
  // Batches of at most the query's batch size.
  Task<std::vector<Batch>> read(SpillExtent extent) const;

 private:
  struct Partition {
    std::vector<SpillExtent> extents;
    size_t rows = 0;
    size_t bytes = 0;
  };

  std::vector<std::vector<Batch>> split(const Batch& rows) const;
  Task<void> write_slice(Batch rows);

  const std::vector<Type> types_;
  const Positions keys_;
  const OperatorContext context_;
  RowFormat key_format_;
  SpillFile file_;
  std::mutex mutex_;
  std::vector<Partition> partitions_;
};

// The partitions [begin, end), which can be read any number of times.
struct PartitionRun {
  std::shared_ptr<const PartitionedSpill> spill;
  uint32_t begin = 0;
  uint32_t end = PartitionedSpill::partition_count;

  size_t rows() const;
  std::vector<SpillExtent> extents() const;
  Stream open() const;
};

}  // namespace asofdb
