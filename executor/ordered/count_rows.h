#pragma once

#include <optional>

#include "executor/pipeline/query_context.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// The number of rows that the scan yields. It reads only the blocks of which some rows pass and
// others may not. Nothing if a scan would do as well.
Task<std::optional<uint64_t>> try_count_rows(const Scan& scan, QueryContext& query);

}  // namespace asofdb
