#pragma once

#include <cstdint>
#include <vector>

#include "storage/table/table_version.h"

namespace asofdb {

// Each does what those before it do.
enum class CompactionLevel : uint8_t {
  LongTails,  // seal a tail that would fill a block
  Routine,    // merge small blocks, and rewrite those that have lost a quarter of their rows
  AllTails,   // seal every tail
  Vacuum,     // rewrite every block that has a deleted row
};

// The memory that sealing the table's tail would free.
uint64_t unsealed_bytes(const TableVersion& table);

// The runs of adjacent segments that are worth rewriting.
std::vector<TableSegments> plan_compaction(const TableVersion& table, CompactionLevel level,
                                           BlockLimits limits);

// Writes the run's live rows as full blocks, in order and with the same ids. Blocks.
TableSegments rewrite_segments(const TableSegments& run, const TableVersion& table,
                               BlockFiles& files);

}  // namespace asofdb
