#pragma once

#include <span>
#include <vector>

#include "executor/temporal/time_order.h"

namespace asofdb {

// About `rows` rows of some input lie at or just after `time`.
struct TimeSample {
  Ordinal time;
  uint64_t rows;
};

// For rows that are taken to be spread evenly over these times.
void add_even_samples(OrdinalRange times, uint64_t rows, uint64_t rows_per_sample,
                      std::vector<TimeSample>& samples);

// Divides all of time into consecutive slices. Equal times share a slice, so everything that
// depends on ties is settled within one.
class TimeSlices {
 public:
  TimeSlices(std::vector<TimeSample> samples, uint64_t rows_per_slice);

  size_t count() const { return starts_.size(); }
  OrdinalRange range(size_t slice) const {
    return {starts_[slice], slice + 1 < count() ? starts_[slice + 1] - 1 : latest_ordinal};
  }
  // Sets the slice of each time.
  void locate(std::span<const Ordinal> times, uint32_t* slices) const;

 private:
  std::vector<Ordinal> starts_;
  // Equal cells over the times at which slices start, each with the slice in which it begins. Few
  // cells hold a boundary, so few times need a search.
  std::vector<uint32_t> cell_slices_;
  int cell_shift_ = 0;
};

}  // namespace asofdb
