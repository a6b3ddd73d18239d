#include "storage/table/partitions.h"

#include <algorithm>
#include <limits>

#include "common/types/datetime/arithmetic.h"
#include "common/vector/layout_dispatch.h"

namespace asofdb {
namespace {

// What an integer time's partitions aim for, if the table names no interval.
constexpr uint64_t least_rows_in_partition = uint64_t{1} << 20;

int64_t saturated_time(Int128 time) {
  using Limits = std::numeric_limits<int64_t>;
  return static_cast<int64_t>(std::clamp<Int128>(time, Limits::min(), Limits::max()));
}

void add_run_stats(const TableVersion& table, Run run, const StoredColumn& column,
                   MergedStats& all) {
  const PartTree::NodePtr& root = table.tree(run).root();
  if (!root) return;
  const MergedStats& below = stats_below(*root, column);
  all.add(below.stats, below.row_count);
}

}  // namespace

Partitions::Partitions(const TableVersion& table)
    : table_(table),
      column_(*find_column(*table.columns(), table.partitioning()->column)),
      time_((*table.columns())[column_]),
      interval_(table.partitioning()->interval) {
  if (interval_ == 0) interval_ = interval_by_density();
}

// An integer may count anything from years to nanoseconds, so no one interval would do.
int64_t Partitions::interval_by_density() const {
  const TimeBounds all = times().value_or(TimeBounds());
  const Int128 wanted = (Int128{all.last} - all.first + 1) * least_rows_in_partition /
                        std::max<uint64_t>(table_.total(&RunTotals::rows), 1);
  int64_t interval = 1;
  while (interval < wanted && interval <= std::numeric_limits<int64_t>::max() / 10) interval *= 10;
  return interval;
}

TimeBounds Partitions::at(int64_t time) const {
  const int64_t epoch =
      time_.type.is_integer() ? 0 : time_of_timestamp(unix_epoch_micros, time_.type);
  const Int128 offset = (Int128{time} - epoch) % interval_;
  const Int128 first = time - (offset < 0 ? offset + interval_ : offset);
  TimeBounds fresh{saturated_time(first), saturated_time(first + interval_ - 1)};

  const PartTree& tree = table_.tree(Run::Partitioned);
  const PartKey key{PartKey::place_of_time(time), std::numeric_limits<PartId>::max()};
  if (const PartTree::Entry* before = tree.floor(key)) {
    const TimeBounds& partition = before->second->shape().partition;
    if (time <= partition.last) return partition;
    fresh.first = std::max(fresh.first, partition.last + 1);
  }
  if (const auto after = tree.lower_bound(key); after != tree.end()) {
    const TimeBounds& partition = after->second->shape().partition;
    if (time >= partition.first) return partition;
    fresh.last = std::min(fresh.last, partition.first - 1);
  }
  return fresh;
}

TimeBounds Partitions::times_of(const Part& part) const {
  return is_in_time_order(part.run()) ? part.shape().times : time_bounds(part.stats(time_));
}

std::optional<TimeBounds> Partitions::times() const {
  MergedStats all;
  for (size_t run = 0; run < run_count; ++run) {
    add_run_stats(table_, static_cast<Run>(run), time_, all);
  }
  return all.row_count == 0 ? std::nullopt : std::optional(time_bounds(all.stats));
}

int64_t Partitions::retained_from(int64_t now) const {
  const int64_t oldest =
      subtract_interval_saturating(now, *table_.partitioning()->retention, nullptr);
  return at(time_of_timestamp(oldest, time_.type)).first;
}

int64_t time_of_timestamp(int64_t micros, Type type) {
  if (type.is(TypeId::Date)) return floor_div(micros, micros_per_day);
  return type.has_nanoseconds() ? saturated_time(Nanos::ticks_of(micros)) : micros;
}

TimeBounds time_bounds(const ColumnStats& stats) {
  return {static_cast<int64_t>(stats.min.as_integer()),
          static_cast<int64_t>(stats.max.as_integer())};
}

std::vector<int64_t> times_in(const Vector& values) {
  std::vector<int64_t> times(values.size());
  dispatch_integer(values.layout(), [&]<typename T>(T) {
    for (uint32_t row = 0; row < values.size(); ++row) {
      times[row] = static_cast<int64_t>(values.at<T>(row));
    }
  });
  return times;
}

Task<std::vector<int64_t>> read_times(const Segment& segment, uint32_t column, Rows rows,
                                      MemoryPool* own_memory) {
  co_return times_in((co_await segment.load(column, own_memory))->gather(rows));
}

bool are_stored_as_written(std::span<const TableVersion> versions) {
  MergedStats moved;
  MergedStats others;
  for (const TableVersion& table : versions) {
    const StoredColumn& ids = column_at(*table.columns(), row_id_column);
    for (const Run run : runs_in_time_order) add_run_stats(table, run, ids, moved);
    if (moved.row_count == 0) return true;
    for (const Run run : {Run::Main, Run::Side}) add_run_stats(table, run, ids, others);
  }
  return moved.stats.is_sorted &&
         (others.row_count == 0 || moved.stats.max.as<RowId>() < others.stats.min.as<RowId>());
}

}  // namespace asofdb
