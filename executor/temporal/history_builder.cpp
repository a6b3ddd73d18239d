#include "executor/temporal/history_builder.h"

#include <algorithm>
#include <numeric>

#include "common/vector/indexed_loop.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

HistoryBuilder::HistoryBuilder(std::vector<Type> payload_types, const JoinContext& join)
    : types_(std::move(payload_types)),
      join_(join),
      slice_(join.memory()),
      rows_(join.memory()),
      payload_charge_(join.memory()),
      sorter_(join.memory()),
      by_time_(&join.memory()),
      positions_(&join.memory()),
      scratch_(&join.memory()) {}

Task<void> HistoryBuilder::add_slice(SideReader& reader, size_t slice) {
  co_await reader.read(slice, slice_);
  rows_.times.append(slice_.times);
  rows_.keys.append(slice_.keys);
  rows_.keys.resize(rows_.size(), first_matching_key);
  rows_.is_known_sorted = rows_.is_known_sorted && slice_.is_known_sorted;
  rows_.check_size();
  uint32_t piece_begin = 0;
  for (size_t piece = 0; !types_.empty() && piece < slice_.piece_ends.size(); ++piece) {
    const uint32_t piece_rows = slice_.piece_ends[piece] - piece_begin;
    for (uint32_t row = 0; row < piece_rows; row += payload_.back().size) {
      const uint32_t count = std::min(join_.query.batch_rows(), piece_rows - row);
      payload_charge_.add(payload_.emplace_back(reader.payload(piece, {row, count})).byte_size());
    }
    piece_begin += piece_rows;
  }
}

std::shared_ptr<const KeyHistory> HistoryBuilder::finish() {
  const uint32_t size = rows_.size();
  MemoryPool& memory = join_.memory();
  const bool sorts_times = !rows_.is_known_sorted && !is_ascending(rows_.times);
  if (sorts_times) {
    sorter_.sort(rows_.times, by_time_);
    rows_.reorder_keys(by_time_, scratch_);
  }
  KeyId first_key = null_row;
  KeyId last_key = 0;
  for (const KeyId key : rows_.keys) {
    first_key = std::min(first_key, key);
    last_key = std::max(last_key, key);
  }
  VectorBuilder keys(TypeId::Int4, size, &memory);
  positions_.resize(size);
  if (size > 0 && are_keys_dense(first_key, last_key, size)) {
    place_by_counting(first_key, last_key, keys.values<KeyId>());
  } else if (size > 0) {
    place_by_sorting(keys.values<KeyId>());
  }
  VectorBuilder times(TypeId::Int8, size, &memory);
  for_each_index(positions_, [to = times.values<Ordinal>(), from = rows_.times.data()](
                                 size_t row, uint32_t position) { to[position] = from[row]; });
  if (sorts_times) {
    scratch_.resize(size);
    for (uint32_t row = 0; row < size; ++row) scratch_[by_time_[row]] = positions_[row];
    std::swap(scratch_, positions_);
  }
  StoredRows sorted{{{times.finish(), keys.finish()}, size}, {}};
  for (size_t column = 0; column < types_.size(); ++column) {
    sorted.batch.columns.push_back(placed_payload(column));
  }
  rows_.clear();
  payload_.clear();
  payload_charge_.resize(0);
  return std::make_shared<const KeyHistory>(std::move(sorted), false, 0, memory);
}

void HistoryBuilder::place_by_counting(KeyId first_key, KeyId last_key, KeyId* sorted_keys) {
  if (first_key == last_key) {
    std::iota(positions_.begin(), positions_.end(), 0);
    std::fill_n(sorted_keys, positions_.size(), first_key);
    return;
  }
  scratch_.clear();
  scratch_.resize(last_key - first_key + 1, 0);
  uint32_t* next = scratch_.data();
  for_each_index(rows_.keys, [=](size_t, KeyId key) { ++next[key - first_key]; });
  uint32_t position = 0;
  for (uint32_t slot = 0; slot < scratch_.size(); ++slot) {
    const uint32_t count = std::exchange(next[slot], position);
    std::fill_n(sorted_keys + position, count, first_key + slot);
    position += count;
  }
  for_each_index(rows_.keys, [=, positions = positions_.data()](size_t row, KeyId key) {
    positions[row] = next[key - first_key]++;
  });
}

void HistoryBuilder::place_by_sorting(KeyId* sorted_keys) {
  const PodArray<Ordinal> keys(&join_.memory(), rows_.size());
  std::ranges::copy(rows_.keys, keys.begin());
  sorter_.sort(keys, scratch_);
  for (uint32_t position = 0; position < keys.size(); ++position) {
    positions_[scratch_[position]] = position;
    sorted_keys[position] = static_cast<KeyId>(keys[position]);
  }
}

Vector HistoryBuilder::placed_payload(size_t column) {
  VectorBuilder placed(types_[column], rows_.size(), &join_.memory());
  const uint32_t* positions = positions_.data();
  for (const Batch& batch : payload_) {
    placed.scatter(batch.columns[column], {positions, batch.size});
    positions += batch.size;
  }
  return placed.finish();
}

}  // namespace asofdb
