#pragma once

#include <span>
#include <vector>

#include "common/async/task.h"
#include "common/vector/vector.h"
#include "storage/part/row_address.h"

namespace asofdb {

// Where a Modify node's rows go, under all its table's constraints. The methods mean what
// TableWriter's do. Old rows need only the columns that the node's `old_row` reads.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  virtual Task<void> insert(Batch rows) = 0;
  virtual Task<std::vector<RowAddress>> insert_unless_taken(Batch rows,
                                                            std::span<const uint32_t> arbiters,
                                                            bool locks_holders) = 0;
  virtual Task<void> update(std::span<const RowAddress> addresses, Batch old_rows, Batch rows) = 0;
  virtual Task<void> remove(std::span<const RowAddress> addresses, Batch old_rows) = 0;

  virtual bool has_touched(RowAddress row) = 0;
  virtual Task<void> recognize_upserted(std::span<RowAddress> rows) = 0;
  virtual Task<Batch> fetch(std::span<const RowAddress> rows) = 0;

  // After the node's last row.
  virtual Task<void> finish() { co_return; }
};

}  // namespace asofdb
