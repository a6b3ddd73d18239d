#pragma once

#include "executor/open_stream.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// Hands all the node's changes to the query's writer for the table, which must be locked, and then
// yields one row for each row changed.
Task<Stream> open_modify(const Modify& node, OpenContext context);

}  // namespace asofdb
