#pragma once

#include "common/error.h"
#include "planner/plan/incremental_view.h"

namespace asofdb {

// Finds the view's time, the path to it and its small tables, from its bound query. Throws 0A000,
// with the reason, if its rows cannot be computed again a span of time at a time.
void recognize_shape(IncrementalView& view, const FunctionContext& context);

// `reason` is a sentence.
SqlError cannot_be_incremental(const TableDefinition& view, std::string reason);

}  // namespace asofdb
