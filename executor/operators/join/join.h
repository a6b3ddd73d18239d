#pragma once

#include "executor/open_stream.h"
#include "planner/plan/join_nodes.h"

namespace asofdb {

// Stores and indexes the right input, and probes it with the left. The rows that come from the left
// input keep their order, unless the join spills and nothing above relies on that.
Task<Stream> open_join(const Join& join, OpenContext context);

}  // namespace asofdb
