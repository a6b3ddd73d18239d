#pragma once

#include <cstddef>

#include "executor/pipeline/operator_context.h"

namespace asofdb {

// How many bytes one operator may hold before it spills: none if spilling is forced, and any number
// if there is nowhere to spill. It shrinks as other queries start, or its own fills its share.
size_t spill_budget(const QueryContext& query);

}  // namespace asofdb
