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

// Spills only a join whose matches share a key.
Task<BuildSide> read_build_side(Stream stream, const JoinLayout& layout, OperatorContext context);

// A file for one side's rows, divided so that rows that can match are in the same partition.
std::shared_ptr<PartitionedSpill> make_side_spill(const InputColumns& columns, Positions keys,
                                                  const JoinLayout& layout,
                                                  OperatorContext context);

// The memory that a table of such rows takes at most, while it is built.
size_t bytes_to_index(size_t bytes, size_t rows);

}  // namespace asofdb
