#include "executor/operators/asof/slice_history.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "executor/operators/asof/sweep_kernels.h"
#include "executor/operators/asof/tie_order.h"
#include "executor/temporal/slice_payload.h"

namespace asofdb {

SliceHistory::SliceHistory(SideReader& reader, SliceRows& rows, Search search,
                           const JoinShape& shape, const JoinContext& join)
    : keys_(&join.memory()),
      key_starts_(&join.memory()),
      times_(&join.memory()),
      rows_(&join.memory()) {
  arrange(rows, search, join.memory());
  SlicePayload payload(shape.right.payload_types(), join);
  const std::span<uint32_t> references[] = {rows_};
  payload.decode(reader, rows, references, 0);
  payload_ = payload.finish();
  order_ties(search, shape);
  for (const JoinShape::Bound& bound : shape.bounds) index_bound(bound, join.memory());
}

// Leaves tied rows in written order if the search is forward, and otherwise in its reverse.
void SliceHistory::arrange(SliceRows& rows, Search search, MemoryPool& memory) {
  const uint32_t size = rows.size();
  TimeSorter sorter(memory);
  PodArray<uint32_t> by_time(&memory);
  if (!rows.is_known_sorted && !is_ascending(rows.times)) sorter.sort(rows.times, by_time);
  const auto position_at = [&](uint32_t step) {
    return search.is_forward ? step : size - 1 - step;
  };
  const auto row_at = [&](uint32_t at) { return by_time.empty() ? at : by_time[at]; };

  PodArray<Ordinal> keys(&memory, size);
  for (uint32_t step = 0; step < size; ++step) {
    keys[step] = rows.keys.empty() ? first_matching_key : rows.keys[row_at(position_at(step))];
  }
  PodArray<uint32_t> by_key(&memory);
  if (!is_ascending(keys)) sorter.sort(keys, by_key);
  const auto first = static_cast<uint32_t>(
      std::ranges::lower_bound(keys, Ordinal{first_matching_key}) - keys.begin());
  times_.resize(size - first);
  rows_.resize(size - first);
  for (uint32_t i = first; i < size; ++i) {
    const uint32_t at = position_at(by_key.empty() ? i : by_key[i]);
    times_[i - first] = oriented(rows.times[at], search.is_forward);
    rows_[i - first] = row_at(at);
    if (i > first && keys[i] == keys[i - 1]) continue;
    keys_.push_back(static_cast<KeyId>(keys[i]));
    key_starts_.push_back(i - first);
  }
  key_starts_.push_back(size - first);
}

void SliceHistory::order_ties(Search search, const JoinShape& shape) {
  const bool is_reversed = search.is_forward != shape.prefers_first;
  if (!is_reversed && shape.tie_keys.empty()) return;
  std::optional<TieOrder> order;
  for (size_t begin = find_tie(times_, 0), end = 0; begin < times_.size();
       begin = find_tie(times_, end)) {
    const uint32_t key_end = *std::ranges::upper_bound(key_starts_, begin);
    for (end = begin + 1; end < key_end && times_[end] == times_[begin];) ++end;
    const std::span tied(rows_.data() + begin, end - begin);
    if (is_reversed) std::ranges::reverse(tied);
    if (shape.tie_keys.empty()) continue;
    if (!order) order.emplace(shape, payload_);
    std::ranges::stable_sort(tied, [&](uint32_t a, uint32_t b) { return order->precedes(a, b); });
  }
}

void SliceHistory::index_bound(const JoinShape::Bound& bound, MemoryPool& memory) {
  const Vector& column = payload_.columns[bound.right_position];
  const PodArray<Ordinal> by_row(&memory, payload_.size);
  to_ordinals(column, by_row.data());
  // A NULL passes no bound. It must not end a walk, though, as a time that is too far does.
  const bool is_tested = bound.right_can_fail || bound.rises_with_time;
  const Ordinal of_null = is_tested ? earliest_ordinal : latest_ordinal;
  PodArray<Ordinal> values(&memory, rows_.size());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = column.is_null(rows_[i]) ? of_null : oriented(by_row[rows_[i]], bound.is_upper);
  }
  bounded_values_.emplace_back(std::move(values), memory);
}

size_t SliceHistory::byte_size() const {
  const size_t row_bytes = sizeof(uint32_t) + sizeof(Ordinal) * (1 + bounded_values_.size());
  return rows_.size() * row_bytes + keys_.size() * 2 * sizeof(KeyId) + payload_.byte_size();
}

}  // namespace asofdb
