#pragma once

#include "executor/operators/asof/join_shape.h"
#include "executor/temporal/gathered_rows.h"
#include "executor/temporal/table_side.h"

namespace asofdb {

// For a few left rows and a table: reads only from each left time until that row's key turns up,
// and copies the right rows found into `candidates`. They include every match, so sweeping them
// gives the same answer as sweeping the table.
//
// Returns false, with no candidates, if the table is so far from time order that a sweep is faster.
Task<bool> seek_candidates(GatheredRows& left, TableSide& right, const JoinShape& shape,
                           const JoinContext& join, GatheredRows& candidates);

}  // namespace asofdb
