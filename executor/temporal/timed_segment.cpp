#include "executor/temporal/timed_segment.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace asofdb {
namespace {

constexpr uint32_t max_probes = 8;

// Of n random arrivals, the count before some time strays by about the square root of n.
RowSpan likely_rows(RowSpan rows, double share) {
  const uint32_t size = rows.size();
  const uint32_t width = std::min(size, static_cast<uint32_t>(3 * std::sqrt(size)) + 1);
  const auto middle = static_cast<uint32_t>(share * size);
  const uint32_t first = std::min(middle - std::min(middle, width / 2), size - width);
  return {rows.begin + first, rows.begin + first + width};
}

}  // namespace

TimedSegment::TimedSegment(Segment stored, const TimeColumn& time)
    : segment(std::move(stored)), time_(&time) {
  const ColumnStats id_stats = segment.stats(row_id_column);
  ids = {comparable_integer(id_stats.min), comparable_integer(id_stats.max)};
  has_ties_in_order =
      id_stats.is_sorted || (time.orders_partitions() && is_in_time_order(segment.part()->run()));

  const ColumnStats stats = segment.stats(time.index());
  null_count = stats.null_count;
  if (stats.null_count == segment.row_count()) return;
  if (stats.min.is_null() || stats.max.is_null()) {
    core = all_ordinals;
    return;
  }
  order_ = stats.near_order;
  const ComparableSpan bounds = order_ != nullptr ? order_->core
                                                  : ComparableSpan{comparable_integer(stats.min),
                                                                   comparable_integer(stats.max)};
  core = {time.to_ordinal(bounds.low), time.to_ordinal(bounds.high)};
  if (stats.is_sorted) {
    lag_ = 0;
  } else if (order_ != nullptr && stats.null_count == 0 &&
             (order_->lag == 0 || time.keeps_distances())) {
    lag_ = order_->lag;
  }
}

bool TimedSegment::is_searchable_for(OrdinalRange times) const {
  return lag_ && *lag_ <= (Int128{times.last} - times.first) / 2;
}

std::span<const Outlier> TimedSegment::outliers() const {
  return order_ != nullptr ? order_->outliers : std::span<const Outlier>();
}

std::span<const Outlier> TimedSegment::outliers_within(OrdinalRange times) const {
  const std::span<const Outlier> all = outliers();
  const auto time = [this](const Outlier& outlier) { return time_of(outlier); };
  const auto first = std::ranges::lower_bound(all, times.first, {}, time);
  return {first, std::ranges::upper_bound(first, all.end(), times.last, {}, time)};
}

OrdinalRange TimedSegment::bounds() const {
  OrdinalRange range = core;
  if (!outliers().empty()) range.include({time_of(outliers().front()), time_of(outliers().back())});
  return range;
}

void TimedSegment::add_samples(uint64_t rows_per_sample, std::vector<TimeSample>& samples) const {
  constexpr size_t outliers_per_sample = 256;
  for (size_t i = outliers_per_sample / 2; i < outliers().size(); i += outliers_per_sample) {
    samples.push_back({time_of(outliers()[i]), outliers_per_sample});
  }
  add_even_samples(core, core_size(), rows_per_sample, samples);
}

std::vector<uint32_t> TimedSegment::slices_in(const TimeSlices& slices) const {
  std::vector<Ordinal> times = {core.first, core.last};
  for (const Outlier& outlier : outliers()) times.push_back(time_of(outlier));
  std::vector<uint32_t> found(times.size());
  slices.locate(times, found.data());
  for (uint32_t slice = found[0] + 1; slice < found[1]; ++slice) found.push_back(slice);
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

uint32_t TimedSegment::core_size() const {
  return segment.row_count() - static_cast<uint32_t>(outliers().size());
}

uint32_t TimedSegment::row_of(uint32_t core_row) const {
  if (order_ == nullptr) return core_row;
  const std::vector<uint32_t>& skipped = order_->outlier_rows;
  const auto is_before = [&](const uint32_t& row) {
    return row - (&row - skipped.data()) <= core_row;
  };
  return core_row + (std::ranges::partition_point(skipped, is_before) - skipped.begin());
}

RowSpan TimedSegment::rows_of(uint32_t core_begin, uint32_t core_end) const {
  if (core_begin >= core_end) return {};
  return {row_of(core_begin), row_of(core_end - 1) + 1};
}

// Overwrites `core_rows`.
void TimedSegment::read_core(const ColumnData& column, std::span<uint32_t> core_rows,
                             Ordinal* times) const {
  for (uint32_t& row : core_rows) row = row_of(row);
  time_->to_ordinals(column.gather(core_rows), times);
}

// A place in the core that follows a time below `limit` and precedes one that is not. It probes
// several rows at a time, since each call of `gather` has a cost: around where steady arrivals
// would put the place, or spread evenly once they have proved not to be steady.
uint32_t TimedSegment::count_below(const ColumnData& column, Int128 limit) const {
  if (limit <= core.first) return 0;
  if (limit > core.last) return core_size();
  RowSpan rest{0, core_size()};
  OrdinalRange around = core;  // the times on either side of `rest`
  for (bool is_steady = true; !rest.empty();) {
    const double share = static_cast<double>(limit - around.first) /
                         static_cast<double>(Int128{around.last} - around.first);
    const RowSpan probed = is_steady ? likely_rows(rest, share) : rest;
    const uint32_t count = std::min(max_probes, probed.size());
    const auto probe = [&](uint32_t i) {
      return probed.begin + probed.size() * (2 * i + 1) / (2 * count);
    };
    uint32_t rows[max_probes];
    Ordinal times[max_probes];
    for (uint32_t i = 0; i < count; ++i) rows[i] = probe(i);
    read_core(column, {rows, count}, times);
    uint32_t below = 0;
    while (below < count && times[below] < limit) ++below;
    const uint32_t old_size = rest.size();
    if (below < count) std::tie(rest.end, around.last) = std::pair(probe(below), times[below]);
    if (below > 0) {
      std::tie(rest.begin, around.first) = std::pair(probe(below - 1) + 1, times[below - 1]);
    }
    is_steady &= rest.size() <= old_size / 2;
  }
  return rest.begin;
}

// No row before one with the time t is later than t + lag, and no row after it earlier than t -
// lag.
Task<RowSpan> TimedSegment::find_core_rows(OrdinalRange times) const {
  if (times.empty() || times.last < core.first || times.first > core.last) co_return {};
  if (!lag_ || times.contains(core)) co_return {0, segment.row_count()};
  const ColumnDataPtr column = co_await segment.load(time_->index());
  co_return rows_of(count_below(*column, Int128{times.first} - *lag_),
                    count_below(*column, Int128{times.last} + *lag_ + 1));
}

Task<TimedSegment::Stride> TimedSegment::stride_from(Ordinal from, bool is_forward,
                                                     uint32_t count) const {
  const auto up_to = [&](Ordinal to) {
    return is_forward ? OrdinalRange{from, to} : OrdinalRange{to, from};
  };
  const OrdinalRange rest = up_to(is_forward ? core.last : core.first);
  if (rest.empty()) co_return {{}, up_to(is_forward ? latest_ordinal : earliest_ordinal)};
  if (!lag_) co_return {{0, segment.row_count()}, rest};
  const ColumnDataPtr column = co_await segment.load(time_->index());
  const Int128 sign = is_forward ? 1 : -1;
  const uint32_t start = count_below(*column, from - sign * *lag_ + (is_forward ? 0 : 1));
  const uint32_t remaining = is_forward ? core_size() - start : start;
  const auto first_rows = [&](uint32_t size) {
    return is_forward ? rows_of(start, start + size) : rows_of(start - size, start);
  };
  for (; count < remaining; count *= 2) {
    // The stride's first row, and the first that it leaves out.
    uint32_t ends[] = {is_forward ? start : start - 1,
                       is_forward ? start + count : start - 1 - count};
    Ordinal times[2];
    read_core(*column, ends, times);
    const Int128 to = times[1] - sign * (Int128{*lag_} + 1);
    if (sign * (to - from) >= 0) {
      const bool ends_before_tie = is_sorted() && times[0] == times[1];
      co_return {first_rows(ends_before_tie ? 0 : count), up_to(static_cast<Ordinal>(to))};
    }
    if (is_sorted()) co_return {};
  }
  co_return {first_rows(remaining), rest};
}

bool TimedSegment::is_surely_within(RowSpan rows, Ordinal first, Ordinal last,
                                    OrdinalRange times) const {
  if (times.contains(all_ordinals)) return true;
  if (order_ != nullptr) {
    const auto next = std::ranges::lower_bound(order_->outlier_rows, rows.begin);
    if (next != order_->outlier_rows.end() && *next < rows.end) return false;
  }
  return times.contains(core) ||
         (lag_ && Int128{first} - *lag_ >= times.first && Int128{last} + *lag_ <= times.last);
}

bool continues_written_order(const TimedSegment* earlier, const TimedSegment& later) {
  return later.has_ties_in_order && (earlier == nullptr || earlier->ids.last < later.ids.first);
}

}  // namespace asofdb
