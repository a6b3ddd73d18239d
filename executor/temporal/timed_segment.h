#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "executor/scan/row_selector.h"
#include "executor/temporal/time_column.h"
#include "executor/temporal/time_slices.h"

namespace asofdb {

// Rows [begin, end).
struct RowSpan {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
};

// A segment, and how to find its rows by time: outliers from their list, and the other rows, its
// core, by binary search if they are nearly sorted. Thread-safe.
class TimedSegment {
 public:
  // `rows` include every row of the core whose time is in `times`.
  struct Stride {
    RowSpan rows;
    OrdinalRange times;
  };

  // `time` must outlive it.
  TimedSegment(Segment stored, const TimeColumn& time);

  // These describe the core.
  bool is_sorted() const { return lag_ == 0U; }
  bool is_searchable_for(OrdinalRange times) const;

  std::span<const Outlier> outliers() const;
  std::span<const Outlier> outliers_within(OrdinalRange times) const;
  Ordinal time_of(const Outlier& outlier) const { return time_->to_ordinal(outlier.value); }
  // Of the core and the outliers.
  OrdinalRange bounds() const;

  // These two need a core that is not empty.
  void add_samples(uint64_t rows_per_sample, std::vector<TimeSample>& samples) const;
  // Those in which it may have rows, in order.
  std::vector<uint32_t> slices_in(const TimeSlices& slices) const;

  // Rows that include those of the core with these times. If it is sorted, no others of the core.
  Task<RowSpan> find_core_rows(OrdinalRange times) const;
  // About `count` rows of the core, from the time `from` on, or back. The times are empty if more
  // rows than that of a sorted core have the time `from`.
  Task<Stride> stride_from(Ordinal from, bool is_forward, uint32_t count) const;
  // Whether all the rows are sure to be within `times`, if the first and last have these.
  bool is_surely_within(RowSpan rows, Ordinal first, Ordinal last, OrdinalRange times) const;

  Segment segment;
  // Rows without a time count as being at its start. Empty if there are no others.
  OrdinalRange core;
  uint32_t null_count;
  OrdinalRange ids;
  // Whether rows with equal times are stored in written order.
  bool has_ties_in_order;

 private:
  // The core's rows are numbered here without the outliers between them.
  uint32_t core_size() const;
  uint32_t row_of(uint32_t core_row) const;
  RowSpan rows_of(uint32_t core_begin, uint32_t core_end) const;
  void read_core(const ColumnData& column, std::span<uint32_t> core_rows, Ordinal* times) const;
  uint32_t count_below(const ColumnData& column, Int128 limit) const;

  const TimeColumn* time_;
  std::shared_ptr<const NearOrder> order_;
  // As NearOrder::lag. Nothing if the core cannot be searched.
  std::optional<uint64_t> lag_;
};

// Whether the ties of `later` are in written order, and come after all rows of `earlier` if any.
bool continues_written_order(const TimedSegment* earlier, const TimedSegment& later);

// Sorts `items` into the order in which their segments are best read: the written one if there is
// such, or else by time. Returns whether there is.
template <typename Items, typename SegmentOf>
bool sort_for_reading(Items& items, SegmentOf segment_of) {
  std::ranges::sort(items, {}, [&](const auto& item) { return segment_of(item).ids.first; });
  const TimedSegment* previous = nullptr;
  const bool is_written = std::ranges::all_of(items, [&](const auto& item) {
    return continues_written_order(std::exchange(previous, &segment_of(item)), segment_of(item));
  });
  if (is_written) return true;
  std::ranges::stable_sort(items, {},
                           [&](const auto& item) { return segment_of(item).core.first; });
  return false;
}

}  // namespace asofdb
