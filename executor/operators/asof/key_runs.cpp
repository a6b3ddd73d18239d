#include "executor/operators/asof/key_runs.h"

#include <algorithm>
#include <functional>

#include "common/vector/integer_runs.h"
#include "executor/operators/asof/sweep_kernels.h"

namespace asofdb {
namespace {

// The first row in [begin, end) whose time does not precede `time`, or else `end`. It has no branch
// to mispredict, and looks first near `begin`, where the next of some ascending times usually is.
template <typename Precedes>
uint32_t first_not_preceding(const Ordinal* times, uint32_t begin, uint32_t end, Ordinal time,
                             Precedes precedes) {
  constexpr uint32_t near_rows = 16;
  uint32_t size = end - begin;
  if (size == 0) return end;
  if (size > near_rows && !precedes(times[begin + near_rows], time)) size = near_rows;
  for (; size > 1; size -= size / 2) {
    begin += precedes(times[begin + size / 2], time) ? size / 2 : 0;
  }
  return begin + (precedes(times[begin], time) ? 1 : 0);
}

// Of equal times the last row wins.
uint32_t last_tie(const Ordinal* times, uint32_t row, uint32_t end) {
  if (row + 1 == end || times[row + 1] != times[row]) return row;
  return first_not_preceding(times, row, end, times[row], std::less_equal()) - 1;
}

// How many rows at the start have one key and ascending times.
uint32_t run_length(std::span<const KeyId> keys, const Ordinal* times) {
  constexpr uint32_t short_run = 16;
  for (uint32_t row = 1; row < short_run; ++row) {
    if (row == keys.size() || keys[row] != keys[0] || times[row] < times[row - 1]) return row;
  }
  // In steps, or a key whose times often fall would have its rows compared again for each fall.
  constexpr size_t step = 1024;
  for (size_t row = 0;; row += step - 1) {
    const std::span<const KeyId> some = keys.subspan(row, std::min(step, keys.size() - row));
    const size_t count = ascending_prefix({times + row, equal_prefix(some)});
    if (count < step) return row + count;
  }
}

// For each of some ascending probes, the first row of the run that does not precede it.
template <typename Precedes>
void place_probes(std::span<const Ordinal> probes, const Ordinal* times, RowSpan run,
                  Precedes precedes, uint32_t* places) {
  constexpr uint32_t probes_worth_a_merge = 32;
  size_t merged = 0;
  if (probes.size() >= probes_worth_a_merge && run.size() > merge_window &&
      run.size() < probes.size() * 4 * merge_window) {
    // The merge reads ahead, so it must stop short of the next key's rows.
    merged = std::ranges::lower_bound(probes, times[run.end - merge_window]) - probes.begin();
    count_preceding(probes.first(merged), {times + run.begin, run.size()}, precedes(0, 0), places);
    for (uint32_t& place : std::span(places, merged)) place += run.begin;
  }
  uint32_t next = merged > 0 ? places[merged - 1] : run.begin;
  for (size_t i = merged; i < probes.size(); ++i) {
    places[i] = next = first_not_preceding(times, next, run.end, probes[i], precedes);
  }
}

}  // namespace

bool KeyRuns::find(const SliceRows& right, KeyId key_count) {
  for (const KeyId key : keys_) runs_[key] = {};
  keys_.clear();
  if (right.is_known_sorted || right.keys.empty()) return false;
  runs_.resize(std::max<size_t>(runs_.size(), key_count), RowSpan{});
  const KeyId* keys = right.keys.data();
  const Ordinal* times = right.times.data();
  for (uint32_t begin = 0, end = 0, size = right.size(); begin < size; begin = end) {
    const KeyId key = keys[begin];
    end = begin + run_length({keys + begin, keys + size}, times + begin);
    if (key == unwanted_right_key) continue;
    if (runs_[key].end != 0) return false;
    keys_.push_back(key);
    runs_[key] = {begin, end};
  }
  return true;
}

void KeyRuns::match(const SliceRows& left, const SliceRows& right, Search search,
                    PodArray<uint32_t>& matches, PodArray<KeyId>& outer_keys,
                    PodArray<uint32_t>& outer_rows) const {
  const Ordinal* times = right.times.data();
  matches.resize(left.size());
  for (uint32_t begin = 0, count = 0, size = left.size(); begin < size; begin += count) {
    count = run_length({&left.keys[begin], size - begin}, &left.times[begin]);
    const RowSpan run = runs_[left.keys[begin]];
    const std::span<const Ordinal> probes(&left.times[begin], count);
    const std::span places(&matches[begin], count);
    search.is_forward == search.is_strict
        ? place_probes(probes, times, run, std::less_equal(), places.data())
        : place_probes(probes, times, run, std::less(), places.data());
    if (search.is_forward) {
      for (uint32_t& row : places) row = row == run.end ? null_row : last_tie(times, row, run.end);
    } else {
      for (uint32_t& row : places) row = row == run.begin ? null_row : row - 1;
    }
  }

  outer_keys.clear();
  outer_keys.append(keys_);
  outer_rows.clear();
  for (const KeyId key : keys_) {
    const RowSpan run = runs_[key];
    outer_rows.push_back(search.is_forward ? last_tie(times, run.begin, run.end) : run.end - 1);
  }
}

}  // namespace asofdb
