#include "executor/temporal/key_history.h"

#include <algorithm>
#include <numeric>

#include "common/vector/vector_builder.h"

namespace asofdb {

KeyHistory::KeyHistory(const JoinContext& join)
    : join_(join),
      key_starts_(&join.memory()),
      times_(&join.memory()),
      rows_(&join.memory()),
      forward_rows_(&join.memory()) {}

Task<void> KeyHistory::build(GatheredRows& rows, const SideColumns& columns,
                             bool searches_forward) {
  if (rows.row_count() >= null_row) {
    throw SqlError(SqlState::ProgramLimitExceeded,
                   "ASOF join with a condition on both sides has more than 2^32 right rows");
  }
  co_await group_by_key(rows, columns.payload_types());
  if (searches_forward) forward_rows_.resize(rows_.size());
  const size_t key_count = key_starts_.size() - 1;
  co_await join_.for_ranges(key_count, divide_up(key_count, 1024),
                            [&](size_t begin, size_t end) { sort_keys(begin, end); });
}

// A counting sort, which keeps the input's order within each key.
Task<void> KeyHistory::group_by_key(GatheredRows& rows, std::span<const Type> types) {
  payload_.size = static_cast<uint32_t>(rows.row_count());
  key_starts_.resize(size_t{join_.keys.size()} + 1, 0);
  for (const GatheredRows::Chunk& chunk : rows.chunks()) {
    const Batch batch = co_await rows.load(chunk);
    for (const KeyId key : gathered_keys(batch)) ++key_starts_[key + 1];
  }
  std::partial_sum(key_starts_.begin(), key_starts_.end(), key_starts_.begin());

  PodArray<uint32_t> next(&join_.memory());
  next.append(key_starts_);
  times_.resize(payload_.size);
  rows_.resize(payload_.size);
  std::vector<VectorBuilder> columns;
  for (const Type type : types) columns.emplace_back(type, payload_.size, &join_.memory());
  uint32_t first_row = 0;
  for (const GatheredRows::Chunk& chunk : rows.chunks()) {
    join_.query.cancellation.check();
    const Batch batch = co_await rows.load(chunk);
    const std::span<const Ordinal> times = gathered_times(batch);
    const std::span<const KeyId> keys = gathered_keys(batch);
    for (uint32_t row = 0; row < batch.size; ++row) {
      const uint32_t position = next[keys[row]]++;
      times_[position] = times[row];
      rows_[position] = first_row + row;
    }
    for (size_t column = 0; column < columns.size(); ++column) {
      columns[column].copy(batch.columns[gathered_payload_column + column], first_row);
      columns[column].own_strings(first_row, batch.size);
    }
    first_row += batch.size;
    co_await YieldPoint{join_.query.scheduler};
  }
  for (VectorBuilder& column : columns) payload_.columns.push_back(column.finish());
}

void KeyHistory::sort_keys(size_t begin, size_t end) {
  TimeSorter sorter(join_.memory());
  PodArray<uint32_t> order(&join_.memory());
  for (size_t key = begin; key < end; ++key) {
    const uint32_t first = key_starts_[key];
    const std::span times(times_.data() + first, key_starts_[key + 1] - first);
    uint32_t* rows = rows_.data() + first;
    if (!is_ascending(times)) {
      sorter.sort(times, order);
      for (uint32_t& position : order) position = rows[position];
      std::copy(order.begin(), order.end(), rows);
    }
    for (size_t run = 0, run_end = 0; !forward_rows_.empty() && run < times.size(); run = run_end) {
      while (run_end < times.size() && times[run_end] == times[run]) ++run_end;
      std::reverse_copy(rows + run, rows + run_end, forward_rows_.data() + first + run);
    }
  }
}

KeyHistory::Candidates KeyHistory::candidates(KeyId key, Ordinal time, Search search,
                                              std::optional<Int128> reach) const {
  const Ordinal* first = times_.data() + key_starts_[key];
  const Ordinal* last = times_.data() + key_starts_[key + 1];
  const Ordinal* closest = search.is_forward == search.is_strict
                               ? std::upper_bound(first, last, time)
                               : std::lower_bound(first, last, time);
  if (reach && search.is_forward) last = std::upper_bound(closest, last, time + *reach);
  if (reach && !search.is_forward) first = std::lower_bound(first, closest, time - *reach);
  return {static_cast<uint32_t>(closest - times_.data()),
          static_cast<uint32_t>(search.is_forward ? last - closest : closest - first)};
}

}  // namespace asofdb
