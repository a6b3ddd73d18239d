#pragma once

#include "executor/open_stream.h"

namespace asofdb {

// open_stream for the root of a plan that writes. By the time it returns, the changes are part of
// the transaction, and the keys that foreign keys watch are in its KeyQueue.
Task<Stream> open_writing_plan(const PlanNode& root, OpenContext context);

}  // namespace asofdb
