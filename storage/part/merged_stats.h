#pragma once

#include <cstdint>

#include "storage/encoding/column_data.h"

namespace asofdb {

// The statistics of one column over several blocks or parts, taken in order.
struct MergedStats {
  ColumnStats stats;
  uint64_t row_count = 0;

  void add(const ColumnStats& more, uint64_t more_rows);
};

}  // namespace asofdb
