#pragma once

#include "executor/temporal/key_history.h"
#include "executor/temporal/range_shape.h"

namespace asofdb {

// Finds the rows of a history that lie within the range of each row of a run. It starts each search
// where the key's last one ended, so it is fastest if a key's rows come in time order, over any
// number of calls. One for each worker.
class SpanFinder {
 public:
  explicit SpanFinder(MemoryPool& memory);

  void find(const LeftRun& run, const KeyHistory& history);

  // For each row of the run: its key's slot, and the positions from `begins` up to `ends`, which is
  // never lower. Where right rows are points, all of those match. Where they are intervals, the
  // first does, and `KeyHistory::ends` finds the others.
  std::span<const uint32_t> slots() const { return slots_; }
  std::span<uint32_t> begins() const { return begins_; }
  std::span<uint32_t> ends() const { return ends_; }

 private:
  template <typename IsBefore>
  void search(const KeyHistory& history, const Ordinal* values, const Ordinal* limits,
              IsBefore is_before, PodArray<uint32_t>& hints, PodArray<uint32_t>& found);

  PodArray<uint32_t> slots_;
  PodArray<uint32_t> begins_;
  PodArray<uint32_t> ends_;
  PodArray<uint32_t> unended_;
  // By slot.
  PodArray<uint32_t> begin_hints_;
  PodArray<uint32_t> end_hints_;
  PodArray<uint32_t> unended_hints_;
};

}  // namespace asofdb
