#pragma once

#include "executor/open_stream.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

Task<Stream> open_window_join(const WindowJoin& node, OpenContext context);

}  // namespace asofdb
