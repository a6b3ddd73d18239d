#pragma once

#include <span>

#include "executor/operators/window/state_array.h"

namespace asofdb {

// Plans a state for each of many frames, sharing the work among neighbours. Frames move forward,
// so a run of them contains the point where the first ends. Each is then its own range up to the
// next frame's start, the next frame's part before that point, and a growing part after it. That
// is a constant number of steps a frame at any width. It needs no inverse of the aggregate, so a
// sum of floats does not drift.
//
// A plan serves any aggregate: add `ranges` to empty states, and then apply `merges` among them.
class SlidingStates {
 public:
  // The frames' results, and as many spares after them.
  static constexpr size_t states_per_frame = 2;

  // Frame i is the places [begins[i], ends[i]), and its result will be state `first_state + i`.
  void plan(Rows begins, Rows ends, uint32_t first_state);

  // Each state appears at most once.
  std::span<const StateRange> ranges() const { return {ranges_.data(), next_range_}; }
  const StateMerges& merges() const { return merges_; }

 private:
  uint32_t end_of_run(uint32_t first, uint32_t count) const;
  void plan_growing(uint32_t first, uint32_t end);
  void plan_sliding(uint32_t first, uint32_t end);

  void add_range(uint32_t state, uint32_t begin, uint32_t end) {
    *next_range_++ = {state, begin, end};
  }
  void add_merge(uint32_t target, uint32_t source) {
    merges_.targets[merge_count_] = target;
    merges_.sources[merge_count_++] = source;
  }

  const uint32_t* begins_ = nullptr;
  const uint32_t* ends_ = nullptr;
  uint32_t results_ = 0;
  uint32_t spares_ = 0;
  PodArray<StateRange> ranges_;
  StateRange* next_range_ = nullptr;
  StateMerges merges_;
  size_t merge_count_ = 0;
};

}  // namespace asofdb
