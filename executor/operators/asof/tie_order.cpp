#include "executor/operators/asof/tie_order.h"

#include <numeric>

#include "common/types/comparable.h"
#include "common/vector/layout_dispatch.h"
#include "executor/operators/asof/sweep_kernels.h"

namespace asofdb {

TieOrder::TieOrder(const JoinShape& shape, const Batch& payload) {
  for (const auto& [position, descending, nulls_first] : shape.tie_keys) {
    keys_.push_back(
        {to_comparable(payload.columns[position]).flattened(), descending, nulls_first});
  }
}

bool TieOrder::precedes(uint32_t a, uint32_t b) const {
  for (const SortColumn& key : keys_) {
    const Vector& values = key.values;
    if (values.is_null(a) != values.is_null(b)) return values.is_null(a) == key.nulls_first;
    if (values.is_null(a)) continue;
    const int order = dispatch_comparable(values.layout(), [&]<typename T>(T) {
      const T* slots = values.values<T>();
      return slots[a] < slots[b] ? -1 : slots[b] < slots[a] ? 1 : 0;
    });
    if (order != 0) return (order < 0) != key.descending;
  }
  return false;
}

TiePicker::TiePicker(const JoinShape& shape, const JoinContext& join)
    : shape_(shape),
      payload_(shape.right.payload_types(), join),
      first_of_key_(&join.memory()),
      tied_rows_(&join.memory()),
      first_rows_(&join.memory()),
      winners_(&join.memory()),
      decoded_(&join.memory()),
      decoded_winners_(&join.memory()) {}

void TiePicker::pick(SideReader& reader, const SliceRows& rows, const uint32_t* order,
                     KeyId key_count) {
  if (!shape_.orders_ties()) return;
  first_of_key_.resize(std::max<size_t>(first_of_key_.size(), key_count), null_row);
  list_ties(rows, order);
  if (tied_rows_.empty()) return;
  winners_.resize(rows.size());
  std::iota(winners_.begin(), winners_.end(), 0);
  if (!shape_.tie_keys.empty()) compare_ties(reader, rows);
  for (size_t i = 0; i < tied_rows_.size(); ++i) winners_[tied_rows_[i]] = winners_[first_rows_[i]];
}

void TiePicker::list_ties(const SliceRows& rows, const uint32_t* order) {
  tied_rows_.clear();
  first_rows_.clear();
  const Ordinal* times = rows.times.data();
  const KeyId* keys = rows.keys.empty() ? nullptr : rows.keys.data();
  const auto key_at = [keys](size_t at) { return keys != nullptr ? keys[at] : first_matching_key; };
  uint32_t* first_of_key = first_of_key_.data();
  const size_t size = rows.size();
  for (size_t begin = find_tie(rows.times, 0), end = 0; begin < size;
       begin = find_tie(rows.times, end)) {
    for (end = begin; end < size && times[end] == times[begin]; ++end) {
      const uint32_t row = order != nullptr ? order[end] : static_cast<uint32_t>(end);
      uint32_t& first = first_of_key[key_at(end)];
      if (first == null_row) {
        first = row;
      } else if (key_at(end) != unwanted_right_key) {
        tied_rows_.push_back(row);
        first_rows_.push_back(first);
      }
    }
    for (size_t at = begin; at < end; ++at) first_of_key[key_at(at)] = null_row;
  }
}

// Leaves the winner of each tie with its first row.
void TiePicker::compare_ties(SideReader& reader, const SliceRows& rows) {
  const size_t count = tied_rows_.size();
  decoded_.clear();
  decoded_.append(tied_rows_);
  decoded_.append(first_rows_);
  const std::span<uint32_t> references[] = {decoded_};
  payload_.decode(reader, rows, references, 0);
  const TieOrder order(shape_, payload_.finish());
  decoded_winners_.resize(rows.size());
  for (size_t i = 0; i < count; ++i) decoded_winners_[first_rows_[i]] = decoded_[count + i];
  for (size_t i = 0; i < count; ++i) {
    uint32_t& best = decoded_winners_[first_rows_[i]];
    const bool wins = shape_.prefers_first ? order.precedes(decoded_[i], best)
                                           : !order.precedes(best, decoded_[i]);
    if (!wins) continue;
    best = decoded_[i];
    winners_[first_rows_[i]] = tied_rows_[i];
  }
}

}  // namespace asofdb
