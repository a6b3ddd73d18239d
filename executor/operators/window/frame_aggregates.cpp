#include "executor/operators/window/frame_aggregates.h"

#include <algorithm>
#include <numeric>

#include "executor/operators/window/sliding_states.h"

namespace asofdb {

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
  if (have_few_rows(frames, count)) {
    const uint32_t first = states.add(count);
    const PodArray<StateRange> whole(nullptr, count);
    for (uint32_t i = 0; i < count; ++i) whole[i] = {first + i, frames.begin[i], frames.end[i]};
    ranges.add_rows(whole, states.states(), context);
    return first;
  }
  const uint32_t first = states.add(SlidingStates::states_per_frame * count);
  SlidingStates sliding;
  sliding.plan({frames.begin.data(), count}, {frames.end.data(), count}, first);
  ranges.add(sliding.ranges(), states.states(), context);
  sliding.merges().apply(function, states.states(), states.states(), context);
  return first;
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
