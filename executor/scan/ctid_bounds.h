#pragma once

#include "executor/pipeline/runtime_filter.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// Adds the bounds on row ids that the conjuncts imply by comparing the scan's ctid with constants,
// so that it skips the blocks outside them.
void add_ctid_bounds(const Scan& scan, const ExprList& conjuncts, RuntimeFilters& filters);

}  // namespace asofdb
