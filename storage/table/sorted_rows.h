#pragma once

#include <cstdint>
#include <span>

#include "storage/part/segment.h"
#include "storage/table/part_tree.h"

namespace asofdb {

struct RowRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
};

// Rows of the segment outside which none passes the tests. It searches the sorted columns of
// integers and times that are in memory, and reads no file.
RowRange rows_that_may_pass(const Segment& segment, std::span<const ColumnTest> tests);

}  // namespace asofdb
