#pragma once

#include <memory>

#include "executor/operators/join/join_layout.h"
#include "executor/rows/partitioned_spill.h"

namespace asofdb {

// A block nested loop, for build rows that hashing cannot divide: they have no key, or share one.
// They are indexed a chunk at a time, and the probe rows are read again for each chunk. The layout
// has one match. Nothing is read until the stream is, and its rows count towards no plan node.
Stream join_in_chunks(PartitionRun probe, PartitionRun build,
                      std::shared_ptr<const JoinLayout> layout, OperatorContext context);

}  // namespace asofdb
