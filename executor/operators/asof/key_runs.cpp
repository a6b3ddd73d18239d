#include "executor/operators/asof/key_runs.h"

#include <algorithm>
#include <functional>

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

}  // namespace

bool KeyRuns::find(const SliceRows& right, KeyId key_count) {
  for (const KeyId key : keys_) runs_[key] = {};
  keys_.clear();
  if (right.is_known_sorted || right.keys.empty()) return false;
  runs_.resize(std::max<size_t>(runs_.size(), key_count), Run{});
  const KeyId* keys = right.keys.data();
  const Ordinal* times = right.times.data();
  for (uint32_t begin = 0, end = 0, size = right.size(); begin < size; begin = end) {
    const KeyId key = keys[begin];
    end = begin + 1;
    while (end < size && keys[end] == key && times[end - 1] <= times[end]) ++end;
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
  const auto match_rows = [&, keys = left.keys.data(), probes = left.times.data()](auto precedes) {
    uint32_t next = 0;
    for (uint32_t row = 0, size = left.size(); row < size; ++row) {
      const Run run = runs_[keys[row]];
      const bool goes_on = row > 0 && keys[row - 1] == keys[row] && probes[row - 1] <= probes[row];
      next = first_not_preceding(times, goes_on ? next : run.begin, run.end, probes[row], precedes);
      if (search.is_forward) {
        matches[row] = next == run.end ? null_row : last_tie(times, next, run.end);
      } else {
        matches[row] = next == run.begin ? null_row : next - 1;
      }
    }
  };
  search.is_forward == search.is_strict ? match_rows(std::less_equal()) : match_rows(std::less());

  outer_keys.clear();
  outer_keys.append(keys_);
  outer_rows.clear();
  for (const KeyId key : keys_) {
    const Run run = runs_[key];
    outer_rows.push_back(search.is_forward ? last_tie(times, run.begin, run.end) : run.end - 1);
  }
}

}  // namespace asofdb
