#include "executor/temporal/span_finder.h"

#include <algorithm>
#include <functional>

#include "executor/temporal/galloping_search.h"

namespace asofdb {

SpanFinder::SpanFinder(MemoryPool& memory)
    : slots_(&memory),
      begins_(&memory),
      ends_(&memory),
      unended_(&memory),
      begin_hints_(&memory),
      end_hints_(&memory),
      unended_hints_(&memory) {}

// Hints that are left from another history only make a search longer.
template <typename IsBefore>
void SpanFinder::search(const KeyHistory& history, const Ordinal* values, const Ordinal* limits,
                        IsBefore is_before, PodArray<uint32_t>& hints, PodArray<uint32_t>& found) {
  hints.resize(history.slot_count(), 0);
  const uint32_t* starts = history.slot_starts();
  const uint32_t* slots = slots_.data();
  uint32_t* __restrict last_found = hints.data();
  uint32_t* __restrict positions = found.data();
  for (size_t row = 0, size = slots_.size(); row < size; ++row) {
    const uint32_t slot = slots[row];
    const uint32_t begin = starts[slot];
    const uint32_t end = starts[slot + 1];
    const uint32_t hint = last_found[slot] - begin <= end - begin ? last_found[slot] : begin;
    positions[row] = last_found[slot] =
        gallop_from(values, begin, hint, end,
                    [=, limit = limits[row]](Ordinal value) { return is_before(value, limit); });
  }
}

void SpanFinder::find(const LeftRun& run, const KeyHistory& history) {
  const uint32_t size = run.size();
  for (auto* rows : {&slots_, &begins_, &ends_}) rows->resize(size);
  history.find_slots(run.keys, slots_.data());
  const uint32_t* starts = history.slot_starts();
  if (run.first_times.empty()) {
    for (uint32_t row = 0; row < size; ++row) begins_[row] = starts[slots_[row]];
  } else {
    search(history, history.times(), run.first_times.data(), std::less(), begin_hints_, begins_);
  }
  if (run.last_times.empty()) {
    for (uint32_t row = 0; row < size; ++row) ends_[row] = starts[slots_[row] + 1];
  } else {
    search(history, history.times(), run.last_times.data(), std::less_equal(), end_hints_, ends_);
  }
  for (uint32_t row = 0; row < size; ++row) ends_[row] = std::max(ends_[row], begins_[row]);
  if (!history.has_ends()) return;

  // Intervals that follow one another leave nothing for the tree to skip after this.
  unended_.resize(size);
  search(history, history.least_ends(), run.end_limits.data(), std::greater(), unended_hints_,
         unended_);
  for (uint32_t row = 0; row < size; ++row) {
    begins_[row] = history.ends().first_at_most(run.end_limits[row],
                                                std::max(begins_[row], unended_[row]), ends_[row]);
  }
}

}  // namespace asofdb
