#include "executor/temporal/time_slices.h"

#include <algorithm>
#include <bit>

namespace asofdb {

void add_even_samples(OrdinalRange times, uint64_t rows, uint64_t rows_per_sample,
                      std::vector<TimeSample>& samples) {
  const uint64_t parts = (rows + rows_per_sample - 1) / rows_per_sample;
  const Int128 span = Int128{times.last} - times.first;
  for (uint64_t part = 0; part < parts; ++part) {
    samples.push_back({static_cast<Ordinal>(times.first + span * part / parts), rows / parts});
  }
}

TimeSlices::TimeSlices(std::vector<TimeSample> samples, uint64_t rows_per_slice)
    : starts_{earliest_ordinal} {
  std::sort(samples.begin(), samples.end(),
            [](const TimeSample& a, const TimeSample& b) { return a.time < b.time; });
  uint64_t rows = 0;
  for (const TimeSample& sample : samples) {
    if (rows >= rows_per_slice && sample.time > starts_.back()) {
      starts_.push_back(sample.time);
      rows = 0;
    }
    rows += sample.rows;
  }
  if (count() == 1) return;

  constexpr size_t cells_per_slice = 32;
  const auto first = static_cast<uint64_t>(starts_[1]);
  const uint64_t span = static_cast<uint64_t>(starts_.back()) - first;
  cell_shift_ = std::bit_width(span / (count() * cells_per_slice));
  uint32_t slice = 1;
  for (uint64_t cell = 0; cell <= span >> cell_shift_; ++cell) {
    const auto start = static_cast<Ordinal>(first + (cell << cell_shift_));
    while (slice + 1 < count() && starts_[slice + 1] <= start) ++slice;
    cell_slices_.push_back(slice);
  }
  cell_slices_.push_back(static_cast<uint32_t>(count() - 1));
}

void TimeSlices::locate(std::span<const Ordinal> times, uint32_t* __restrict slices) const {
  if (count() == 1) {
    std::fill_n(slices, times.size(), 0);
    return;
  }
  const Ordinal* starts = starts_.data();
  const uint32_t* cell_slices = cell_slices_.data();
  const Ordinal first = starts[1];
  const Ordinal last = starts_.back();
  const int shift = cell_shift_;
  for (size_t i = 0; i < times.size(); ++i) {
    const Ordinal time = std::min(std::max(times[i], first), last);
    const uint64_t cell = (static_cast<uint64_t>(time) - static_cast<uint64_t>(first)) >> shift;
    const uint32_t low = cell_slices[cell];
    const uint32_t high = cell_slices[cell + 1];
    uint32_t slice = starts[high] <= time ? high : low;
    if (high - low > 1) [[unlikely]] {
      slice = static_cast<uint32_t>(std::upper_bound(starts + low, starts + high + 1, time) -
                                    starts - 1);
    }
    slices[i] = slice - (times[i] < first ? 1 : 0);
  }
}

}  // namespace asofdb
