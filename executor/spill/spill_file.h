#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "common/async/task.h"
#include "common/vector/vector.h"
#include "executor/pipeline/query_context.h"

namespace asofdb {

// Where some batches lie in a spill file.
struct SpillExtent {
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t checksum = 0;
};

// Batches on disk, for as long as this object lives. Thread-safe, so one file can serve all the
// workers and partitions of an operator. A full disk is 53100.
class SpillFile {
 public:
  // The query must have a spill space. Bytes written count towards `stats`, and what is read back
  // is charged to its pool.
  SpillFile(QueryContext& query, OperatorStats& stats);
  // For rows that outlive their query. Its reads and writes cannot be cancelled.
  SpillFile(Scheduler& scheduler, SpillSpace& space, MemoryPool& memory);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // Batches may have any size and shape. Each call is one write, so pass 100 kB or more if you can.
  Task<SpillExtent> write(std::span<const Batch> batches);
  // The same, for several groups in one write, each of which can be read back alone.
  Task<std::vector<SpillExtent>> write_groups(std::span<const std::vector<Batch>> groups);
  // The batches that were written, with flat columns. An extent may be read more than once.
  Task<std::vector<Batch>> read(SpillExtent extent) const;

 private:
  Task<uint64_t> append(std::span<const std::byte> bytes);

  Scheduler& scheduler_;
  SpillSpace& space_;
  MemoryPool& memory_;
  // Both null, or neither.
  const QueryContext* query_ = nullptr;
  OperatorStats* stats_ = nullptr;
  int descriptor_;
  std::atomic<uint64_t> size_ = 0;
};

// Whether an operator that has been charging `query.memory` should spill now: when the query holds
// over half of its share of memory, which leaves room for reading back.
bool should_spill(const QueryContext& query);

}  // namespace asofdb
