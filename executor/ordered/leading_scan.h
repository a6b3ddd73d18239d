#pragma once

#include "executor/open_stream.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// For a scan with `leading` rows. It yields those and few others, in written order. If a search for
// them does not pay, it returns nothing, and may add a filter to the context that they all pass.
Task<std::optional<Stream>> try_open_leading_rows(const Scan& scan, OpenContext& context);

}  // namespace asofdb
