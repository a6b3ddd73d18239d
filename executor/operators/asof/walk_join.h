#pragma once

#include "executor/open_stream.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// Runs an ASOF join that has extra conjuncts. The closest row may fail them, so a sweep's one row
// for each key is not enough: the right side is held whole, and each left row walks away from its
// time until a row passes. The left side streams through in its order.
Task<Stream> open_walking_join(const AsofJoin& node, OpenContext context);

}  // namespace asofdb
