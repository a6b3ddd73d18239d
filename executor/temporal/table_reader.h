#pragma once

#include <span>
#include <vector>

#include "executor/temporal/slice_merger.h"
#include "executor/temporal/table_side.h"

namespace asofdb {

// Reads a table's rows within a span of time, from all the segments that have some.
class TableReader final : public SideReader {
 public:
  explicit TableReader(TableSide& side);

  Task<void> read(size_t slice, SliceRows& rows) override;
  Batch payload(size_t piece, Selection rows) override;

  // The same in steps: `clear`, `append` for each segment, and `merge`.
  void clear(SliceRows& rows);
  // Adds the rows that pass the filters and `also`, and whose times are in `times`. Those of the
  // core are sought only in `core_rows`. The segment must last until `clear`.
  Task<void> append(const TimedSegment& timed, RowSpan core_rows, OrdinalRange times,
                    std::span<const ColumnTest> also, SliceRows& rows);
  // Puts the rows in order of time and id.
  Task<void> merge(SliceRows& rows) { return merger_.merge(rows, true); }

  // For at most a batch of rows, numbered as in the SliceRows.
  Batch payload_at(Selection rows);
  Task<Vector> ids_at(Selection rows);

 private:
  Task<void> append_core(const TimedSegment& timed, RowSpan core_rows, OrdinalRange times,
                         std::span<const ColumnTest> also, bool is_sorted, SliceRows& rows);
  Task<void> append_outliers(const TimedSegment& timed, std::vector<uint32_t> outliers,
                             std::span<const ColumnTest> also, SliceRows& rows);
  Selection keep_within(Selection selection, OrdinalRange times, SliceRows& rows);
  Batch payload_in(const SlicePieces::Piece& piece, Selection rows);
  Rows positions_of(Selection rows);

  TableSide& side_;
  RowSelector selector_;
  Evaluator match_;
  Evaluator payload_;
  MatchEncoder encoder_;
  SlicePieces pieces_;
  SliceMerger merger_;
  std::vector<uint32_t> scratch_rows_;
};

}  // namespace asofdb
