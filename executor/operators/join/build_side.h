#pragma once

#include <memory>

#include "executor/operators/join/join_layout.h"
#include "executor/rows/partitioned_spill.h"

namespace asofdb {

// The right input of a join: in memory, or else all on disk.
struct BuildSide {
  BatchList rows;
  std::shared_ptr<PartitionedSpill> spill;
};

// If it spills, it is divided by the keys of the layout's first match.
Task<BuildSide> read_build_side(Stream stream, const JoinLayout& layout, OperatorContext context);

// The most memory that a table takes while it is built, of rows that are read back from disk.
size_t bytes_to_index_spilled(size_t bytes, size_t rows);

}  // namespace asofdb
