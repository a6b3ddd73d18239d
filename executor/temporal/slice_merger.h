#pragma once

#include <optional>
#include <vector>

#include "executor/temporal/side.h"
#include "executor/temporal/slice_pieces.h"
#include "executor/temporal/splice_plan.h"

namespace asofdb {

// Merges what was read from the segments of a table by time, and by id where times tie. Ids are
// read only if rows tie whose written order the statistics leave open. One for each worker.
class SliceMerger {
 public:
  SliceMerger(SlicePieces& pieces, const JoinContext& join);

  // Unless `must_sort`, it may leave the rows in written order, for a stable sort to come.
  Task<void> merge(SliceRows& rows, bool must_sort);
  // Leaves the rows as they were read.
  void leave_unmerged(SliceRows& rows);
  // For each row, its position in the pieces. Empty if they are the same.
  Rows order() const { return order_; }

 private:
  void list_pieces(SliceRows& rows) const;
  bool is_merged(const SliceRows& rows) const;
  std::optional<std::vector<RowSpan>> find_runs(const SliceRows& rows, size_t max_runs) const;
  Task<bool> splice(SliceRows& rows);
  Task<void> sort(SliceRows& rows);
  std::vector<RowSpan> find_unsettled_ties(const SliceRows& rows) const;
  void sort_by_id(std::span<const RowSpan> ties);

  SlicePieces& pieces_;
  JoinContext join_;
  TimeSorter sorter_;
  PodArray<uint32_t> order_;
  PodArray<KeyId> spare_keys_;
};

}  // namespace asofdb
