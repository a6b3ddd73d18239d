#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/async/task.h"
#include "storage/encoding/column_data.h"

namespace asofdb {

// Consecutive rows of a table as one snapshot sees them: a block, or a chunk of the tail. It has
// at least one row and at most max_block_rows. Immutable and thread-safe. Columns are numbered as
// in the table's definition in that snapshot.
class Segment {
 public:
  virtual ~Segment() = default;

  // With the deleted ones.
  virtual uint32_t row_count() const = 0;
  // A bit set for each deleted row, or null if there is none.
  virtual const uint64_t* deleted() const = 0;
  virtual const ColumnStats& stats(size_t column) const = 0;
  // The stable ids by which UPDATE and DELETE name these rows, as int8.
  virtual Vector row_ids(Rows rows) const = 0;

  // The column if it is in memory, or else null.
  virtual std::shared_ptr<const ColumnData> cached(size_t column) const = 0;
  // Suspends while it is read and verified, if it is not in memory.
  virtual Task<std::shared_ptr<const ColumnData>> load(size_t column) const = 0;
};

// A table's rows, in the order written, as one statement sees them.
struct TableSnapshot {
  std::vector<std::shared_ptr<const Segment>> segments;
  uint64_t live_rows = 0;
  // An estimate for each column.
  std::vector<double> distinct_counts;
};

}  // namespace asofdb
