#pragma once

#include <cstdint>
#include <vector>

#include "catalog/schema/partition_tree.h"
#include "planner/plan/nodes.h"

namespace asofdb {

// The leaves, ascending, whose bounds do not rule out the filters of a scan of the tree's root. It
// follows comparisons of each key's first column with constants. Whatever else rules out a leaf
// does so later, through the statistics of its rows.
std::vector<uint32_t> leaves_that_may_match(const PartitionTree& tree, const Scan& scan);

}  // namespace asofdb
