#pragma once

#include "planner/plan/incremental_view.h"

namespace asofdb {

// Throws 0A000 unless the result of the view's query follows from the rows of its tables and its
// settings alone, and so changes only when a journal says so.
void require_repeatable_query(const IncrementalView& view);

}  // namespace asofdb
