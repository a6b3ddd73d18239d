#pragma once

#include "executor/open_stream.h"
#include "planner/plan/window_node.h"

namespace asofdb {

// The rows come sorted by the partition keys, and then in the window's order.
Task<Stream> open_window(const Window& window, OpenContext context);

// For a reader that keeps only the rows that pass `conjuncts`. If those ask for the first row of
// each partition, as `row_number = 1` does, most other rows are dropped before the sort.
Task<Stream> open_filtered_window(const Window& window, const ExprList& conjuncts,
                                  OpenContext context);

}  // namespace asofdb
