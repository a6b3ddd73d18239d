#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/encoding/column_codec.h"

namespace asofdb {

// Where one column of a block lies in its part's file.
struct ColumnExtent {
  uint64_t offset = 0;
  // Zero for a hidden column that `stats` imply: consecutive ids, or one version for all rows.
  uint64_t size = 0;
  uint64_t checksum = 0;
  ColumnStats stats;
  Encoding encoding = Encoding::Plain;
};

struct BlockExtents {
  uint32_t row_count = 0;
  // For each of the part's columns.
  std::vector<ColumnExtent> columns;
};

// A part's blocks. It is read when a query first needs them, and cached like a column.
using Footer = std::vector<BlockExtents>;
using FooterPtr = std::shared_ptr<const Footer>;

}  // namespace asofdb
