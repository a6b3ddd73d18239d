#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "executor/temporal/input_chain.h"
#include "executor/temporal/side.h"
#include "functions/expr/evaluator.h"

namespace asofdb {

// A stored table, for when its blocks are in time order or nearly so. Nothing is copied ahead: a
// slice is found from the blocks' bounds, and by binary search within sorted ones.
class TableSide final : public Side {
 public:
  struct TimedSegment {
    const Segment* segment;
    OrdinalRange times;
    bool is_sorted;
  };

  // Null unless the input is a table and the time is one of its columns, in either precision.
  static Task<std::unique_ptr<TableSide>> try_open(const InputChain& input,
                                                   const SideColumns& columns,
                                                   const RuntimeFilters& filters,
                                                   const JoinContext& join);

  // Those that the filters may match, in the table's order.
  const std::vector<TimedSegment>& segments() const { return segments_; }
  uint64_t row_count() const;
  uint64_t null_time_count() const;
  // Whether it can be read by slices. Each takes in every block that overlaps it, so this bounds
  // their memory and their wasted work.
  bool overlaps_little() const;
  // The table's column for the only key, if there is one and it is stored as it is compared.
  std::optional<uint32_t> key_column() const;

  void add_samples(std::vector<TimeSample>& samples) const override;
  OrdinalRange time_range() const override;
  bool needs_sort() const override;
  Task<void> divide(const TimeSlices& slices, SliceOrder slice_order) override;
  std::unique_ptr<SideReader> open() override;

  TableSide(const InputChain& input, SideColumns columns, const RuntimeFilters& filters,
            const JoinContext& join);

 private:
  friend class TableReader;

  // Of the join's time, from values of the column that it is made of.
  void to_time_ordinals(const Vector& stored, Ordinal* ordinals) const;
  Ordinal to_time_ordinal(const Value& stored) const;
  Task<bool> find_segments();
  void count_read(size_t segment, uint32_t rows);

  JoinContext join_;
  std::shared_ptr<const TableSnapshot> table_;
  SideColumns columns_;
  ScanFilters filters_;
  uint32_t time_column_;
  std::vector<ScanColumn> match_columns_;
  std::vector<ScanColumn> payload_columns_;
  std::vector<Segment> matching_;
  std::vector<TimedSegment> segments_;

  const TimeSlices* slices_ = nullptr;
  std::vector<std::vector<uint32_t>> segments_of_slice_;

  std::vector<OperatorStats*> stats_;  // the scan's first
  std::vector<std::atomic<bool>> was_read_;
  std::atomic<size_t> blocks_read_ = 0;
};

class TableReader final : public SideReader {
 public:
  explicit TableReader(TableSide& side);

  Task<void> read(size_t slice, SliceRows& rows) override;
  Batch payload(size_t piece, Selection rows) override;

  // The same in steps, with segments numbered as in TableSide::segments.
  void clear(SliceRows& rows);
  // Adds those of rows [begin, end) that pass the filters and `also`, and whose times are in
  // `times`, as one piece.
  Task<void> append(size_t segment, uint32_t begin, uint32_t end, OrdinalRange times,
                    std::span<const ColumnTest> also, SliceRows& rows);
  // How many rows of a sorted segment come before `time`, and with `or_equal` those at it too.
  Task<uint32_t> count_before(size_t segment, Ordinal time, bool or_equal);
  // Whatever the filters say. What is written for a NULL means nothing.
  Task<void> read_times(size_t segment, Rows rows, Ordinal* times);

 private:
  struct Piece {
    std::vector<ColumnDataPtr> columns;
    uint32_t begin;
    // Where the piece's rows start in `listed_rows_`, unless they follow on from `begin`.
    std::optional<size_t> listed;
  };

  void list_rows_within(Selection selection, OrdinalRange times, SliceRows& rows);

  TableSide& side_;
  RowSelector selector_;
  Evaluator match_;
  Evaluator payload_;
  MatchEncoder encoder_;
  std::vector<Piece> pieces_;
  PodArray<uint32_t> listed_rows_;
  std::vector<uint32_t> payload_rows_;
};

}  // namespace asofdb
