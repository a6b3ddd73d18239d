#pragma once

#include <memory>

#include "executor/open_stream.h"
#include "executor/operators/asof/sliced_join.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// Slices of keys do not suit a caller that reads the join by slices of time.
enum class Slicing : uint8_t { ByTime, ByTimeOrKey };

// Chooses how to read each side from block statistics and row
// counts, and reads what has to be read ahead. The join is then ready to be divided into slices.
Task<std::unique_ptr<SlicedJoin>> prepare_asof_join(const AsofJoin& node, OpenContext context,
                                                    Slicing slicing = Slicing::ByTime);

}  // namespace asofdb
