#pragma once

#include <vector>

#include "planner/binder/query/select_list.h"
#include "planner/plan/lock_rows_node.h"

// FOR UPDATE, FOR NO KEY UPDATE, FOR SHARE and FOR KEY SHARE.
namespace asofdb {

// Throws 0A000 if the query has a locking clause, which `construct` does not allow.
void refuse_locking(const pg::SelectStmt& query, std::string_view construct);

// Makes `from`, the plan of the query's FROM clause, yield the address of each table to lock, and
// appends those to the list's targets in the same order. The rest of the query must be bound.
std::vector<LockedTable> bind_locking(QueryScope& scope, const pg::SelectStmt& query,
                                      PlanNode& from, SelectList& list);

}  // namespace asofdb
