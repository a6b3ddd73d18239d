#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "executor/operators/sort/sorter.h"
#include "executor/spill/spill_file.h"

namespace asofdb {

// The memory that sorting these rows takes, with the rows themselves.
size_t bytes_to_sort(const BatchList& rows);

// Sorted runs on disk, in pieces. Each row gains two last keys, its morsel and its number on its
// worker, which make the order total and stable.
class SpilledRuns {
 public:
  SpilledRuns(SortSpec spec, OperatorContext context);

  // Thread-safe. `rows_so_far` counts the rows that the calling worker has written.
  Task<void> write_run(BatchList rows, uint64_t& rows_so_far);

 private:
  friend class MergedRuns;
  friend Task<std::shared_ptr<SortedSlabs>> merge_runs(std::unique_ptr<SpilledRuns> runs);

  struct Run {
    std::vector<SpillExtent> pieces;
    std::vector<SpillExtent> first_rows;  // together, the first row of each piece
    size_t rows = 0;

    size_t bytes_to_merge() const;
  };

  Task<void> write_pieces(const SortedBatch& sorted, size_t piece_rows,
                          std::function<Batch(Rows)> take, Run& run);
  size_t mergeable_runs() const;
  std::vector<Run> take_runs(size_t count);
  Task<void> merge_first_runs(size_t count);

  SortSpec spec_;
  const OperatorContext context_;
  const std::shared_ptr<SpillFile> file_;
  std::mutex mutex_;
  std::deque<Run> runs_;
};

// For after the last run is written. Runs that are too many to merge at once are first merged into
// longer ones.
Task<std::shared_ptr<SortedSlabs>> merge_runs(std::unique_ptr<SpilledRuns> runs);

}  // namespace asofdb
