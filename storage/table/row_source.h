#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "common/async/task.h"
#include "storage/encoding/column_data.h"

namespace asofdb {

struct StoredColumn {
  // Never used again within the table, and always with the same type.
  uint32_t id = 0;
  Type type;
  // What the column holds in rows that were written without it.
  Value missing_value;

  friend bool operator==(const StoredColumn&, const StoredColumn&) = default;
};

// In ascending order of id.
using StoredColumns = std::vector<StoredColumn>;
using StoredColumnsPtr = std::shared_ptr<const StoredColumns>;

// Rows stop being added to a block or a tail chunk, at the latest, once their values take this much
// before encoding.
constexpr uint64_t max_block_raw_bytes = uint64_t{64} << 20;

// The values of a segment, in the columns that the table had when they were written. Immutable and
// thread-safe.
class RowSource {
 public:
  RowSource(StoredColumnsPtr columns, uint32_t row_count, uint64_t raw_bytes)
      : columns_(std::move(columns)), row_count_(row_count), raw_bytes_(raw_bytes) {}
  virtual ~RowSource() = default;

  const StoredColumnsPtr& columns() const { return columns_; }
  uint32_t row_count() const { return row_count_; }
  // What the values take before encoding.
  uint64_t raw_bytes() const { return raw_bytes_; }
  // What they take where they are kept.
  virtual uint64_t stored_bytes() const = 0;

  virtual const ColumnStats& stats(size_t column) const = 0;
  // Null if it is not in memory.
  virtual std::shared_ptr<const ColumnData> cached(size_t column) const = 0;
  // The first blocks and the second suspends.
  virtual std::shared_ptr<const ColumnData> read(size_t column) const = 0;
  virtual Task<std::shared_ptr<const ColumnData>> load(size_t column) const = 0;

 private:
  StoredColumnsPtr columns_;
  uint32_t row_count_;
  uint64_t raw_bytes_;
};

}  // namespace asofdb
