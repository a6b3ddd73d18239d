#pragma once

#include <memory>
#include <vector>

#include "executor/temporal/range_runs.h"

namespace asofdb {

// How to cut both sides of a join whose right rows are points. A run is a slice of the left side,
// and its history is made of the right slices that its ranges touch. So any cuts give the same
// answer, and good ones leave little to be read twice or in vain. Immutable.
class SlicePlan {
 public:
  // `width` is about that of the widest range, in ordinals.
  SlicePlan(const Side& right, double width, const RangeSetup& setup);

  uint64_t right_rows() const { return right_rows_; }
  // Whether a range holds so few right rows that a run's history can be made at once.
  bool are_ranges_short() const { return rows_in_range_ * 2 <= max_history_rows_; }
  uint64_t max_history_rows() const { return max_history_rows_; }
  uint64_t rows_per_run() const;

  TimeSlices left_slices(const Side& left) const;
  // For ranges of one width: cut where each run's first range begins, and where its last one ends.
  TimeSlices right_slices_for_band(const TimeSlices& left) const;
  // For a few ranges: cut around them, so that the rows between are never read.
  TimeSlices right_slices_around(std::vector<OrdinalRange> ranges) const;

 private:
  uint64_t measure_rows_in_range() const;
  Int128 negligible_gap() const;
  TimeSlices right_slices_at(const std::vector<Int128>& cuts) const;

  const JoinContext& join_;
  Int128 offset_;  // from a left row's time to the start of its range
  Int128 width_;
  std::vector<TimeSample> samples_;  // of the right side, in time order
  uint64_t right_rows_ = 0;
  uint64_t rows_in_range_ = 0;
  uint64_t max_history_rows_;
};

struct SlicedSide {
  std::unique_ptr<Side> side;
  TimeSlices slices;
};

std::shared_ptr<RunSupply> make_sliced_runs(std::shared_ptr<const RangeSetup> setup,
                                            const SlicePlan& plan, SlicedSide left,
                                            SlicedSide right);

}  // namespace asofdb
