#pragma once

#include "executor/open_stream.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

Task<Stream> open_range_join(const RangeJoin& join, OpenContext context);

}  // namespace asofdb
