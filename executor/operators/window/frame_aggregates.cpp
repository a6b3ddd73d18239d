#include "executor/operators/window/frame_aggregates.h"

#include <algorithm>
#include <numeric>

namespace asofdb {
namespace {

// Computes a state for each of many ranges, sharing the work among neighbours. Frames move forward,
// so a run of them contains the point where the first ends. Each is then its own piece up to the
// next frame's start, the next frame's part before that point, and a growing part after it. That
// is a constant number of steps a row at any width, and needs no inverse of the aggregate.
class SlidingStates {
 public:
  SlidingStates(const AggregateFunction& function, const RangeAggregator& ranges,
                StateArray& states, AggregateContext& context)
      : function_(function), ranges_(ranges), states_(states), context_(context) {}

  // Returns the first of the consecutive states.
  uint32_t compute(const PlaceRanges& frames, uint32_t count) {
    begins_ = frames.begin.data();
    ends_ = frames.end.data();
    results_ = states_.add(count);
    pieces_.resize(size_t{2} * count);
    next_piece_ = pieces_.data();
    if (have_few_rows(frames, count)) {
      for (uint32_t i = 0; i < count; ++i) add_piece(results_ + i, begins_[i], ends_[i]);
      ranges_.add_rows(pieces(), states_.states(), context_);
      return results_;
    }
    spares_ = states_.add(count);
    targets_.resize(size_t{3} * count);
    sources_.resize(size_t{3} * count);
    merge_count_ = 0;
    for (uint32_t first = 0, end = 0; first < count; first = end) {
      end = end_of_run(first, count);
      begins_[first] == begins_[end - 1] ? plan_growing(first, end) : plan_sliding(first, end);
    }
    ranges_.add(pieces(), states_.states(), context_);
    function_.combine(states_.states(), {targets_.data(), merge_count_}, states_.states(),
                      {sources_.data(), merge_count_}, context_);
    return results_;
  }

 private:
  uint32_t end_of_run(uint32_t first, uint32_t count) const {
    uint32_t end = first + 1;
    while (end < count && begins_[end] >= begins_[end - 1] && ends_[end] >= ends_[end - 1] &&
           begins_[end] < ends_[first]) {
      ++end;
    }
    return end;
  }

  void plan_growing(uint32_t first, uint32_t end) {
    add_piece(results_ + first, begins_[first], ends_[first]);
    for (uint32_t i = first + 1; i < end; ++i) {
      add_piece(spares_ + i, ends_[i - 1], ends_[i]);
      add_merge(results_ + i, results_ + i - 1);
      add_merge(results_ + i, spares_ + i);
    }
  }

  void plan_sliding(uint32_t first, uint32_t end) {
    for (uint32_t i = first; i + 1 < end; ++i) add_piece(results_ + i, begins_[i], begins_[i + 1]);
    add_piece(results_ + end - 1, begins_[end - 1], ends_[first]);
    for (uint32_t i = end - 1; i > first; --i) add_merge(results_ + i - 1, results_ + i);
    const uint32_t after_pivot = spares_ + first;
    for (uint32_t i = first + 1; i < end; ++i) {
      add_piece(spares_ + i, ends_[i - 1], ends_[i]);
      add_merge(after_pivot, spares_ + i);
      add_merge(results_ + i, after_pivot);
    }
  }

  void add_piece(uint32_t state, uint32_t begin, uint32_t end) {
    *next_piece_++ = {state, begin, end};
  }
  void add_merge(uint32_t target, uint32_t source) {
    targets_[merge_count_] = target;
    sources_[merge_count_++] = source;
  }
  std::span<const RangeAggregator::Range> pieces() const { return {pieces_.data(), next_piece_}; }

  const AggregateFunction& function_;
  const RangeAggregator& ranges_;
  StateArray& states_;
  AggregateContext& context_;
  const uint32_t* begins_ = nullptr;
  const uint32_t* ends_ = nullptr;
  uint32_t results_ = 0;
  uint32_t spares_ = 0;
  PodArray<RangeAggregator::Range> pieces_;
  RangeAggregator::Range* next_piece_ = nullptr;
  PodArray<uint32_t> targets_;
  PodArray<uint32_t> sources_;
  size_t merge_count_ = 0;
};

}  // namespace

uint32_t keep_distinct_frames(std::vector<PlaceRanges>& parts, const PlaceContext& places,
                              uint32_t* frame_of_row) {
  const uint32_t count = places.count;
  const auto mark_changes_in = [&](const uint32_t* __restrict values) {
    for (size_t i = 1; i < count; ++i) frame_of_row[i] |= values[i] != values[i - 1] ? 1 : 0;
  };
  std::fill_n(frame_of_row, count, 0);
  mark_changes_in(places.partition_begin.data());
  for (const PlaceRanges& part : parts) {
    mark_changes_in(part.begin.data());
    mark_changes_in(part.end.data());
  }
  std::partial_sum(frame_of_row, frame_of_row + count, frame_of_row);
  const uint32_t distinct = frame_of_row[count - 1] + 1;
  for (uint32_t i = 0; distinct < count && i < count; ++i) {
    for (PlaceRanges& part : parts) {
      part.begin[frame_of_row[i]] = part.begin[i];
      part.end[frame_of_row[i]] = part.end[i];
    }
  }
  return distinct;
}

bool have_few_rows(const PlaceRanges& frames, uint32_t count) {
  size_t total_rows = 0;
  for (uint32_t i = 0; i < count; ++i) total_rows += frames.end[i] - frames.begin[i];
  return total_rows <= size_t{4} * count + 4096;
}

uint32_t aggregate_ranges(const AggregateFunction& function, const RangeAggregator& ranges,
                          const PlaceRanges& frames, uint32_t count, StateArray& states,
                          AggregateContext& context) {
  return SlidingStates(function, ranges, states, context).compute(frames, count);
}

Vector aggregate_frames(const AggregateFunction& function, const RangeAggregator& ranges,
                        std::vector<PlaceRanges> parts, const PlaceContext& places,
                        OperatorContext context) {
  const PodArray<uint32_t> frame_of_row(nullptr, places.count);
  const uint32_t count = keep_distinct_frames(parts, places, frame_of_row.data());

  Arena arena(&context.memory());
  AggregateContext aggregate{arena, context.query.functions};
  StateArray states(function, context.memory());
  std::optional<uint32_t> results;
  for (const PlaceRanges& part : parts) {
    const uint32_t first = aggregate_ranges(function, ranges, part, count, states, aggregate);
    if (!results) {
      results = first;
      continue;
    }
    StateMerges merges;
    for (uint32_t frame = 0; frame < count; ++frame) merges.add(*results + frame, first + frame);
    merges.apply(function, states.states(), states.states(), aggregate);
  }
  const Vector values = function.finalize(states.states(), *results, count, aggregate);
  return count == places.count ? values : values.take({frame_of_row.data(), places.count});
}

}  // namespace asofdb
