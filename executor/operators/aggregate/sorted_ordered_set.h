#pragma once

#include "executor/operators/aggregate/group_table.h"
#include "executor/pipeline/pipeline.h"

namespace asofdb {

// Gives the table the results of an ordered-set call that it has left to its caller. The values are
// those of its source states, and those in `rows`, whose groups it must have already. They are
// sorted by group and value, on disk if need be, and read once.
Task<void> sort_ordered_set(GroupTable& table, const GroupFeed& feed, const GroupFeed::Call& call,
                            Stream rows, OperatorContext context);

}  // namespace asofdb
