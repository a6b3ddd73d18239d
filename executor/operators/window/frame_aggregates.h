#pragma once

#include "executor/operators/window/range_aggregator.h"

namespace asofdb {

// The aggregate over the frame of each of these places. `dropped`, if not null, is one state that
// comes before the frames of the first partition.
Vector aggregate_frames(const PlacedWindowCall& call, const RangeAggregator& ranges,
                        const WindowRows& rows, const PlaceContext& places,
                        const StateArray* dropped, OperatorContext context);

}  // namespace asofdb
