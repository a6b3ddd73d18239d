#pragma once

#include "executor/open_stream.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// Runs an ASOF join. docs/architecture.md describes the strategies.
// The output keeps the left input's order if that is time order.
Task<Stream> open_asof_join(const AsofJoin& join, OpenContext context);

}  // namespace asofdb
