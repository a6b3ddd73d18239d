#pragma once

#include "executor/open_stream.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// For a join that may reject the closest row, or wants more than it. Both sides are read by slices
// of time, as for a sweep, and each left row walks through the right rows of its key.
Task<Stream> open_walking_join(const AsofJoin& node, OpenContext context);

}  // namespace asofdb
