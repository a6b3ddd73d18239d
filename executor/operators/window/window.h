#pragma once

#include "executor/open_stream.h"
#include "planner/plan/window_node.h"

namespace asofdb {

// The rows come sorted by the partition keys, and then in the window's order.
Task<Stream> open_window(const Window& window, OpenContext context);

}  // namespace asofdb
