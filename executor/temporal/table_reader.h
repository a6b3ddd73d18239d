#pragma once

#include <span>
#include <vector>

#include "executor/rows/positions.h"
#include "executor/temporal/slice_merger.h"
#include "executor/temporal/table_side.h"

namespace asofdb {

// Reads a table's rows within a span of time, from all the segments that have some.
class TableReader final : public SideReader {
 public:
  explicit TableReader(TableSide& side);

  Task<void> read(size_t slice, SliceRows& rows) override;
  Batch payload(size_t piece, Selection rows) override;
  void copy_payload(size_t index, Selection rows, std::span<VectorBuilder> out,
                    uint32_t begin) override;

  // The same in steps: `clear`, `append` for each segment, and `merge`.
  void clear(SliceRows& rows);
  // Adds the rows that pass the filters and `also`, and whose times are in `times`. Those of the
  // core are sought only in `core_rows`. The segment must last until `clear`.
  Task<void> append(const TimedSegment& timed, RowSpan core_rows, OrdinalRange times,
                    std::span<const ColumnTest> also, SliceRows& rows);
  // Puts the rows in order of time and id.
  Task<void> merge(SliceRows& rows) { return merger_.merge(rows, true); }

  // Or `clear`, `append_span` for any spans of stored rows, and `end_spans`. Rows with one key must
  // be added in the order of the side's segments, and only their ties end up in written order.
  Task<void> append_span(const TimedSegment& timed, RowSpan span, OrdinalRange times,
                         SliceRows& rows);
  Task<void> end_spans(SliceRows& rows);

  // For at most a batch of rows, numbered as in the SliceRows.
  Batch payload_at(Selection rows);
  Task<Vector> ids_at(Selection rows);

 private:
  Task<void> append_core(const TimedSegment& timed, RowSpan core_rows, OrdinalRange times,
                         std::span<const ColumnTest> also, bool is_sorted, SliceRows& rows);
  Task<void> append_outliers(const TimedSegment& timed, std::vector<uint32_t> outliers,
                             std::span<const ColumnTest> also, SliceRows& rows);
  Task<void> finish_segment(const TimedSegment& timed, uint32_t old_size, const SliceRows& rows);
  Batch read_match_columns(std::span<const ColumnDataPtr> columns, Selection selection,
                           SliceRows& rows) const;
  Selection keep_within(Selection selection, OrdinalRange times, SliceRows& rows);
  Batch payload_in(const SlicePieces::Piece& piece, Selection rows);
  Rows slice_positions(Selection rows);

  TableSide& side_;
  RowSelector selector_;
  Evaluator match_;
  Evaluator payload_;
  // Among the stored columns, if the payload is only such.
  Positions payload_positions_;
  MatchEncoder encoder_;
  SlicePieces pieces_;
  SliceMerger merger_;
  std::vector<uint32_t> scratch_rows_;
};

}  // namespace asofdb
