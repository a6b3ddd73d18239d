#pragma once

#include <memory>
#include <optional>

#include "executor/temporal/table_side.h"

// Two tables that are both stored by key, and within a key by time, need not be brought into time
// order. A slice is then some whole keys, or a span of one key's time, and is read where it lies.
// Each key's slices still come in time order, which is all that the carry needs.
namespace asofdb {

struct KeySlices {
  size_t count;
  // They ignore the slices of time that they are divided by.
  std::unique_ptr<Side> left;
  std::unique_ptr<Side> right;
};

// Nothing if the tables are not stored that way. Their segments must be listed, and they must
// outlive the sides.
Task<std::optional<KeySlices>> slice_by_key(TableSide& left, TableSide& right,
                                            uint64_t rows_per_slice, const JoinContext& join);

}  // namespace asofdb
