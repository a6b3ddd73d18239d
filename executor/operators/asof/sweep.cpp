#include "executor/operators/asof/sweep.h"

#include <algorithm>
#include <numeric>

#include "common/vector/indexed_loop.h"
#include "common/vector/vector_builder.h"
#include "executor/operators/asof/sweep_kernels.h"

namespace asofdb {
namespace {

template <typename T>
void fill_overrun(PodArray<T>& values, T filler) {
  const size_t size = values.size();
  values.resize(size + sweep_overrun, filler);
  values.resize(size);
}

// Without keys the match is the neighbour. For no preceding row, 0 - 1 is null_row.
void match_neighbours(const SliceRows& left, uint32_t right_size, Search search,
                      uint32_t* __restrict matches) {
  const KeyId* keys = left.keys.data();
  const uint32_t back = search.is_forward ? 0 : 1;
  for (uint32_t row = 0, size = left.size(); row < size; ++row) {
    const uint32_t neighbour = matches[row] - back;
    const bool is_unmatched = static_cast<int>(keys[row] == unmatched_left_key) |
                              static_cast<int>(neighbour == right_size);
    matches[row] = is_unmatched ? null_row : neighbour;
  }
}

}  // namespace

void renumber_rows(std::span<uint32_t> rows, const uint32_t* numbers) {
  if (numbers == nullptr) return;
  for (uint32_t& row : rows) {
    const uint32_t no_row = row == null_row ? null_row : 0;
    row = numbers[row & ~no_row] | no_row;
  }
}

void SortedRows::sort(SliceRows& rows) {
  order_.clear();
  if (!rows.is_known_sorted && !is_ascending(rows.times)) {
    sorter_.sort(rows.times, order_);
    rows.reorder_keys(order_, keys_);
  }
  fill_overrun(rows.times, latest_ordinal);
  fill_overrun(rows.keys, unwanted_right_key);
}

void Sweep::run(const SliceRows& left, const SliceRows& right, Search search, KeyId key_count,
                PodArray<uint32_t>& matches, PodArray<KeyId>& outer_keys,
                PodArray<uint32_t>& outer_rows) {
  outer_keys.clear();
  outer_rows.clear();
  matches.clear();
  if (right.size() == 0) return matches.resize(left.size(), null_row);
  matches.resize(left.size());
  count_preceding(left.times, right.times, search.is_forward == search.is_strict, matches.data());
  const bool has_reversed_ties = search.is_forward && reverse_ties(right);
  if (right.keys.empty()) {
    match_neighbours(left, right.size(), search, matches.data());
    outer_keys.push_back(first_matching_key);
    outer_rows.push_back(search.is_forward ? 0 : right.size() - 1);
  } else {
    closest_.resize(std::max<size_t>(closest_.size(), key_count), null_row);
    const std::span<const KeyId> keys = has_reversed_ties ? reversed_keys_ : right.keys;
    (search.is_forward ? match_forward : match_backward)(left.keys, keys, closest_, matches.data());
    collect_outer_rows(right, outer_keys, outer_rows);
  }
  if (!has_reversed_ties) return;
  renumber_rows(matches, reversed_rows_.data());
  renumber_rows(outer_rows, reversed_rows_.data());
}

// Of equal times the last row wins, so a forward search must meet it first. False if there are
// none.
bool Sweep::reverse_ties(const SliceRows& right) {
  const size_t size = right.size();
  size_t first = find_tie(right.times, 0);
  if (first == size) return false;
  reversed_rows_.resize(size);
  std::iota(reversed_rows_.begin(), reversed_rows_.end(), 0);
  reversed_keys_.clear();
  reversed_keys_.append(right.keys);
  fill_overrun(reversed_keys_, unwanted_right_key);
  for (size_t end = 0; first < size; first = find_tie(right.times, end)) {
    end = first + 2;
    while (end < size && right.times[end] == right.times[first]) ++end;
    std::reverse(reversed_rows_.begin() + first, reversed_rows_.begin() + end);
    if (!right.keys.empty())
      std::reverse(reversed_keys_.begin() + first, reversed_keys_.begin() + end);
  }
  return true;
}

// Goes through the keys or through the rows, whichever are fewer, and clears `closest_` on the way.
void Sweep::collect_outer_rows(const SliceRows& right, PodArray<KeyId>& outer_keys,
                               PodArray<uint32_t>& outer_rows) {
  uint32_t* closest = closest_.data();
  closest[unwanted_right_key] = null_row;
  if (closest_.size() <= right.size()) {
    outer_keys.resize(closest_.size());
    std::iota(outer_keys.begin(), outer_keys.end(), 0);
  } else {
    outer_keys.append(right.keys);
  }
  KeyId* keys = outer_keys.data();
  uint32_t* rows = outer_rows.extend(outer_keys.size());
  for_each_index(outer_keys, std::span(closest, closest_.size()),
                 [=](size_t i, KeyId key) { rows[i] = std::exchange(closest[key], null_row); });
  size_t count = 0;
  for_each_index(outer_rows, [&count, keys, rows](size_t i, uint32_t row) {
    keys[count] = keys[i];
    rows[count] = row;
    count += row != null_row ? 1 : 0;
  });
  outer_keys.resize(count);
  outer_rows.resize(count);
}

}  // namespace asofdb
