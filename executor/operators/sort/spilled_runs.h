#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "executor/operators/sort/sorter.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// The memory that sorting these rows takes, with the rows themselves.
size_t bytes_to_sort(const BatchList& rows);

// Sorted runs on disk, in pieces whose first rows stay in memory. Each row gains two last keys, its
// morsel and its number on its worker, which make the order total and stable. Thread-safe.
class SpilledRuns {
 public:
  SpilledRuns(SortSpec spec, OperatorContext context);

  // `rows_so_far` counts the rows that the calling worker has written.
  Task<void> write_run(BatchList rows, uint64_t& rows_so_far);

 private:
  friend class MergedRuns;

  SortSpec spec_;
  const OperatorContext context_;
  SpillFile file_;
  std::mutex mutex_;
  std::vector<SpillExtent> pieces_;
  BatchList first_rows_;  // of each piece
  size_t run_count_ = 0;
  size_t row_count_ = 0;
};

// For after the last run is written.
Task<std::shared_ptr<SortedSlabs>> merge_runs(std::unique_ptr<SpilledRuns> runs);

}  // namespace asofdb
