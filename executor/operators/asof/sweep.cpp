#include "executor/operators/asof/sweep.h"

#include <algorithm>

#include "common/vector/vector_builder.h"

namespace asofdb {
namespace {

// An upper bound on how many of `right` are below some time, given that the first `known` are.
uint32_t gallop(std::span<const Ordinal> right, uint32_t known, uint32_t step, auto is_below) {
  const auto size = static_cast<uint32_t>(right.size());
  while (step < size - known && is_below(right[known + step])) {
    known += step + 1;
    step *= 2;
  }
  return std::min(size, known + step);
}

// For each left time, how many right times precede it, counting equal ones if `OrEqual`. A plain
// merge would mispredict a branch for every left row. Instead a group of left rows finds a window
// that holds all their answers, and then searches it side by side without branches.
template <bool OrEqual>
void count_preceding(std::span<const Ordinal> left, std::span<const Ordinal> right,
                     uint32_t* __restrict counts) {
  constexpr size_t group = 8;
  const auto precedes = [](Ordinal r, Ordinal l) { return OrEqual ? r <= l : r < l; };
  const auto step = static_cast<uint32_t>(right.size() * group * 2 / (left.size() + 1) + 1);
  uint32_t low = 0;
  for (size_t first = 0; first < left.size(); first += group) {
    Ordinal times[group];
    const Ordinal* found[group];
    for (size_t i = 0; i < group; ++i) {
      times[i] = left[std::min(first + i, left.size() - 1)];
      found[i] = right.data() + low;
    }
    uint32_t window =
        gallop(right, low, step, [&](Ordinal r) { return precedes(r, times[group - 1]); }) - low;
    for (; window > 0; window /= 2) {
      const uint32_t half = (window + 1) / 2;
#pragma clang loop unroll(full)
      for (size_t i = 0; i < group; ++i) {
        found[i] = __builtin_unpredictable(precedes(found[i][half - 1], times[i])) ? found[i] + half
                                                                                   : found[i];
      }
    }
    // The last group writes into the buffer's padding.
    for (size_t i = 0; i < group; ++i)
      counts[first + i] = static_cast<uint32_t>(found[i] - right.data());
    low = counts[first + group - 1];
  }
}

// On entry `matches` holds the counts of preceding right rows.
void sweep_backward(const SliceRows& left, const SliceRows& right, uint32_t* __restrict closest,
                    uint32_t* __restrict matches) {
  const KeyId* left_keys = left.keys.data();
  const KeyId* right_keys = right.keys.data();
  uint32_t next = 0;
  for (uint32_t row = 0, size = left.size(); row < size; ++row) {
#pragma clang loop unroll(disable)
    for (const uint32_t end = matches[row]; next < end; ++next) closest[right_keys[next]] = next;
    matches[row] = closest[left_keys[row]];
  }
  for (const uint32_t end = right.size(); next < end; ++next) closest[right_keys[next]] = next;
}

void sweep_forward(const SliceRows& left, const SliceRows& right, uint32_t* __restrict closest,
                   uint32_t* __restrict matches) {
  const KeyId* left_keys = left.keys.data();
  const KeyId* right_keys = right.keys.data();
  const Ordinal* times = right.times.data();
  uint32_t next = right.size();
  uint32_t tie_end = next;  // just past the rows that share the time of row `next`
  const auto pass_down_to = [&](uint32_t end) {
    while (next > end) {
      const uint32_t row = --next;
      uint32_t& known = closest[right_keys[row]];
      // Of equal times the last row wins, and that is the one met first.
      if (row + 1 < tie_end && times[row] == times[row + 1]) {
        if (known >= tie_end) known = row;
      } else {
        tie_end = row + 1;
        known = row;
      }
    }
  };
  for (uint32_t row = left.size(); row-- > 0;) {
    pass_down_to(matches[row]);
    matches[row] = closest[left_keys[row]];
  }
  pass_down_to(0);
}

uint32_t last_with_same_time(const SliceRows& rows, uint32_t row) {
  if (row + 1 == rows.size() || rows.times[row + 1] != rows.times[row]) return row;
  const Ordinal* end =
      std::upper_bound(rows.times.begin() + row, rows.times.end(), rows.times[row]);
  return static_cast<uint32_t>(end - rows.times.begin() - 1);
}

// Without keys the match is the neighbour. For no preceding row, 0 - 1 is null_row.
void match_neighbours(const SliceRows& left, const SliceRows& right, Look look,
                      uint32_t* __restrict matches) {
  const KeyId* keys = left.keys.data();
  const uint32_t size = left.size();
  if (look.is_forward) {
    for (uint32_t row = 0; row < size; ++row) {
      const bool has_match = keys[row] != unmatched_left_key && matches[row] < right.size();
      matches[row] = has_match ? last_with_same_time(right, matches[row]) : null_row;
    }
  } else {
    for (uint32_t row = 0; row < size; ++row) {
      matches[row] = keys[row] != unmatched_left_key ? matches[row] - 1 : null_row;
    }
  }
}

}  // namespace

void SortedRows::sort(SliceRows& rows) {
  order_.clear();
  if (rows.is_known_sorted || is_ascending(rows.times)) return;
  sorter_.sort(rows.times, order_);
  keys_.resize(rows.keys.size());
  KeyId* __restrict sorted = keys_.data();
  const KeyId* keys = rows.keys.data();
  const uint32_t* order = order_.data();
  for (size_t i = 0, size = keys_.size(); i < size; ++i) sorted[i] = keys[order[i]];
  std::swap(keys_, rows.keys);
}

void Sweep::run(const SliceRows& left, const SliceRows& right, Look look, KeyId key_count,
                PodArray<uint32_t>& matches, PodArray<KeyId>& outer_keys,
                PodArray<uint32_t>& outer_rows) {
  outer_keys.clear();
  outer_rows.clear();
  matches.clear();
  if (right.size() == 0) return matches.resize(left.size(), null_row);
  matches.resize(left.size());
  if (look.is_forward == look.is_strict) {
    count_preceding<true>(left.times, right.times, matches.data());
  } else {
    count_preceding<false>(left.times, right.times, matches.data());
  }
  if (right.keys.empty()) {
    match_neighbours(left, right, look, matches.data());
    outer_keys.push_back(first_matching_key);
    outer_rows.push_back(look.is_forward ? last_with_same_time(right, 0) : right.size() - 1);
    return;
  }
  closest_.resize(std::max<size_t>(closest_.size(), key_count), null_row);
  (look.is_forward ? sweep_forward : sweep_backward)(left, right, closest_.data(), matches.data());
  collect_outer_rows(right, outer_keys, outer_rows);
}

// Goes through the keys or through the rows, whichever are fewer, and clears `closest_` on the way.
void Sweep::collect_outer_rows(const SliceRows& right, PodArray<KeyId>& outer_keys,
                               PodArray<uint32_t>& outer_rows) {
  const size_t most = std::min<size_t>(closest_.size(), right.size()) + 1;
  KeyId* __restrict keys = outer_keys.extend(most);
  uint32_t* __restrict rows = outer_rows.extend(most);
  uint32_t* __restrict closest = closest_.data();
  closest[unwanted_right_key] = null_row;
  size_t count = 0;
  const auto visit = [&](KeyId key) {
    keys[count] = key;
    rows[count] = std::exchange(closest[key], null_row);
    count += rows[count] != null_row ? 1 : 0;
  };
  if (closest_.size() <= right.size()) {
    for (KeyId key = 0, end = static_cast<KeyId>(closest_.size()); key < end; ++key) visit(key);
  } else {
    for (const KeyId key : right.keys) visit(key);
  }
  outer_keys.resize(count);
  outer_rows.resize(count);
}

}  // namespace asofdb
