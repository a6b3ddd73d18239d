#pragma once

#include <map>
#include <vector>

#include "common/memory/buffer.h"
#include "executor/pipeline/operator_context.h"
#include "executor/pipeline/pipeline.h"
#include "planner/plan/nodes.h"
#include "storage/part/segment.h"

namespace asofdb {

// Rows of a table that searches have picked out.
struct FoundRows {
  explicit FoundRows(MemoryPool& memory) : addresses(&memory) {}

  // By the address of their first rows. There may be more than are needed.
  std::map<RowAddress, Segment> segments;
  // In any order, and perhaps more than once.
  PodArray<RowAddress> addresses;
};

// Each row once, in written order.
Task<Stream> read_found_rows(FoundRows found, std::vector<ScanColumn> columns,
                             OperatorContext work);

}  // namespace asofdb
