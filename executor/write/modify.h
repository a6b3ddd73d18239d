#pragma once

#include "executor/open_stream.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// Makes all the node's changes in the query's transaction, which holds the table's lock, and then
// yields one row for each row changed.
Task<Stream> open_modify(const Modify& node, OpenContext context);

}  // namespace asofdb
