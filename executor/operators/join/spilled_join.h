#pragma once

#include <memory>

#include "executor/operators/join/join_layout.h"
#include "executor/rows/partitioned_spill.h"

namespace asofdb {

// Joins the probe rows with a build side that is on disk. If `keeps_order`, the result is sorted
// back into the order of the probe rows.
Task<Stream> join_spilled(Stream probe, std::shared_ptr<const PartitionedSpill> build,
                          JoinLayout layout, bool keeps_order, OperatorContext context);

}  // namespace asofdb
