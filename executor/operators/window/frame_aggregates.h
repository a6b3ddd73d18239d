#pragma once

#include <vector>

#include "executor/operators/window/range_aggregator.h"

namespace asofdb {

// The aggregate over the frame of each of these places. `parts` are as FrameFinder gives them.
Vector aggregate_frames(const AggregateFunction& function, const RangeAggregator& ranges,
                        std::vector<PlaceRanges> parts, const PlaceContext& places,
                        OperatorContext context);

// The functions below are the steps of aggregate_frames.

// Keeps one of each run of rows with the same frame, gives each row the index of its own, and
// returns their number.
uint32_t keep_distinct_frames(std::vector<PlaceRanges>& parts, const PlaceContext& places,
                              uint32_t* frame_of_row);

// Whether the first `count` ranges are so short that their rows are best added one by one, which
// also rounds floats as PostgreSQL does.
bool have_few_rows(const PlaceRanges& frames, uint32_t count);

// Adds a state for each of the first `count` ranges, and returns the first. They are consecutive.
uint32_t aggregate_ranges(const AggregateFunction& function, const RangeAggregator& ranges,
                          const PlaceRanges& frames, uint32_t count, StateArray& states,
                          AggregateContext& context);

}  // namespace asofdb
