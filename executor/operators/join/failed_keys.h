#pragma once

#include <memory>

#include "executor/operators/join/join_table.h"
#include "executor/rows/partitioned_spill.h"

// A hash key is computed for every row of its side, even one that the join's other conjuncts
// reject. So a key that fails becomes NULL, and these raise its error only if the row has a partner
// under those conjuncts. They do nothing until the statement has set an error aside.
namespace asofdb {

// Whether a key of the join may have failed so far.
bool may_have_failed_keys(const JoinLayout& layout);

// Adds the check to the probe rows of a table that holds the whole build side.
void check_failed_keys(Stream& probe, std::shared_ptr<const JoinTable> table);
// For sides that have both been written out whole.
Task<void> check_failed_keys(std::shared_ptr<const PartitionedSpill> probe,
                             std::shared_ptr<const PartitionedSpill> build,
                             std::shared_ptr<const JoinLayout> layout, OperatorContext context);

}  // namespace asofdb
