#pragma once

#include "executor/open_stream.h"
#include "planner/plan/lock_rows_node.h"
#include "transaction/transaction.h"

namespace asofdb {

// The query must run in Attempts.
Task<Stream> open_lock_rows(const LockRows& node, OpenContext context);

// Takes the locks on the tables whose rows the plan locks, and returns whether any was new. If so,
// the transaction's snapshot has been renewed.
Task<bool> lock_tables_of(const PlanNode& root, Transaction& transaction, LockWait wait);

}  // namespace asofdb
