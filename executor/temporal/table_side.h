#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_set>
#include <vector>

#include "executor/temporal/input_chain.h"
#include "executor/temporal/side.h"
#include "executor/temporal/timed_segment.h"
#include "storage/table/time_cursor.h"

namespace asofdb {

// A stored table, for when its blocks are in time order or nearly so. Nothing is copied ahead: a
// slice is found from the blocks' statistics, and by binary search within them.
class TableSide final : public Side {
 public:
  // Null unless the input is a table and the time is a TimeColumn of it.
  static Task<std::unique_ptr<TableSide>> try_open(const InputChain& input,
                                                   const SideColumns& columns,
                                                   const RuntimeFilters& filters,
                                                   const JoinContext& join);
  TableSide(const InputChain& input, SideColumns columns, TimeColumn time,
            const RuntimeFilters& filters, const JoinContext& join);

  // These cost the same whatever the table's size.
  const TimeColumn& time() const { return time_; }
  const SideColumns& columns() const { return columns_; }
  // The table's columns that the keys read.
  std::vector<ScanColumn> key_columns() const;
  // The table's column for the only key, if there is one and it is stored as it is compared.
  std::optional<uint32_t> key_column() const;
  uint64_t live_rows() const;
  // Whether the segments that the filters may match have this many rows.
  Task<bool> has_rows(uint64_t count) const;
  TimeCursor by_time(bool is_forward) const;
  // Reading a span of time takes in every segment that overlaps it, so this bounds its memory and
  // its wasted work.
  uint64_t max_overlapping_rows() const { return join_.slice_rows() * 4; }

  // Finds the segments that the filters may match. All that follows needs it.
  Task<void> list_segments();
  const std::vector<TimedSegment>& segments() const { return segments_; }
  // Whether rows with equal times come in written order, if those are read one after another.
  bool has_ties_in_order() const { return has_ties_in_order_; }
  uint64_t null_time_count() const;
  // Whether it can be read by slices.
  bool overlaps_little() const;

  void add_samples(std::vector<TimeSample>& samples) const override;
  OrdinalRange time_range() const override;
  bool needs_sort() const override;
  Task<void> divide(const TimeSlices& slices, SliceOrder slice_order) override;
  std::unique_ptr<SideReader> open() override;

 private:
  friend class TableReader;

  uint64_t listed_rows() const;
  bool has_few_outliers() const;
  // One that storage can run on the segment, if there is such.
  std::optional<ColumnTest> test_for_times(const TimedSegment& timed, OrdinalRange times) const;
  void count_read(const Segment& segment, uint32_t rows);

  JoinContext join_;
  std::shared_ptr<const TableSnapshot> table_;
  std::span<const TableVersion> versions_;
  SideColumns columns_;
  ScanFilters filters_;
  TimeColumn time_;
  std::vector<ScanColumn> match_columns_;
  std::vector<ScanColumn> payload_columns_;

  std::vector<TimedSegment> segments_;
  bool has_ties_in_order_ = true;
  const TimeSlices* slices_ = nullptr;
  std::vector<std::vector<const TimedSegment*>> segments_of_slice_;

  std::vector<OperatorStats*> stats_;  // the scan's first
  std::mutex read_blocks_mutex_;
  std::unordered_set<RowAddress> read_blocks_;
};

}  // namespace asofdb
