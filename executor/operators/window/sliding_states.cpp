#include "executor/operators/window/sliding_states.h"

namespace asofdb {

void SlidingStates::plan(Rows begins, Rows ends, uint32_t first_state) {
  const auto count = static_cast<uint32_t>(begins.size());
  begins_ = begins.data();
  ends_ = ends.data();
  results_ = first_state;
  spares_ = first_state + count;
  ranges_.resize(size_t{2} * count);
  next_range_ = ranges_.data();
  merges_.resize(size_t{3} * count);
  merge_count_ = 0;
  for (uint32_t first = 0, end = 0; first < count; first = end) {
    end = end_of_run(first, count);
    begins_[first] == begins_[end - 1] ? plan_growing(first, end) : plan_sliding(first, end);
  }
  merges_.resize(merge_count_);
}

uint32_t SlidingStates::end_of_run(uint32_t first, uint32_t count) const {
  uint32_t end = first + 1;
  while (end < count && begins_[end] >= begins_[end - 1] && ends_[end] >= ends_[end - 1] &&
         begins_[end] < ends_[first]) {
    ++end;
  }
  return end;
}

void SlidingStates::plan_growing(uint32_t first, uint32_t end) {
  add_range(results_ + first, begins_[first], ends_[first]);
  for (uint32_t i = first + 1; i < end; ++i) {
    add_range(spares_ + i, ends_[i - 1], ends_[i]);
    add_merge(results_ + i, results_ + i - 1);
    add_merge(results_ + i, spares_ + i);
  }
}

void SlidingStates::plan_sliding(uint32_t first, uint32_t end) {
  for (uint32_t i = first; i + 1 < end; ++i) add_range(results_ + i, begins_[i], begins_[i + 1]);
  add_range(results_ + end - 1, begins_[end - 1], ends_[first]);
  for (uint32_t i = end - 1; i > first; --i) add_merge(results_ + i - 1, results_ + i);
  const uint32_t after_pivot = spares_ + first;
  for (uint32_t i = first + 1; i < end; ++i) {
    add_range(spares_ + i, ends_[i - 1], ends_[i]);
    add_merge(after_pivot, spares_ + i);
    add_merge(results_ + i, after_pivot);
  }
}

}  // namespace asofdb
