#pragma once

#include "functions/function_context.h"
#include "planner/explain/explain.h"

namespace asofdb {

// As far as the plan tells. The keys of a join may yet make a scan choose another.
PlannedIndexes planned_indexes(const PlanNode& root, const FunctionContext& functions);

}  // namespace asofdb
