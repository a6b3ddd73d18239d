#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "storage/encoding/column_data.h"
#include "storage/part/row_address.h"

namespace asofdb {

struct StoredColumn {
  // Never used again within the table, and always with the same type.
  uint32_t id = 0;
  Type type;
  // What the column holds in rows that were written without it.
  Value missing_value;

  Vector missing_values(uint32_t row_count) const;
  ColumnStats missing_stats(uint64_t row_count) const;

  friend bool operator==(const StoredColumn&, const StoredColumn&) = default;
};

// In ascending order of id: a table's own columns, and then the two hidden ones.
using StoredColumns = std::vector<StoredColumn>;
using StoredColumnsPtr = std::shared_ptr<const StoredColumns>;

// The hidden columns are int8. These are their ids, and also stand for their positions.
constexpr uint32_t row_id_column = 0xffff'fff0;
// Zero until the row is updated. Each later version has a greater number.
constexpr uint32_t row_version_column = row_id_column + 1;
// Computed, and not stored.
constexpr uint32_t row_address_column = row_id_column + 2;
constexpr size_t hidden_column_count = 2;

StoredColumnsPtr with_hidden_columns(StoredColumns columns);
// `position` may be that of a hidden column.
const StoredColumn& column_at(const StoredColumns& columns, uint32_t position);
std::optional<size_t> find_column(const StoredColumns& columns, uint32_t id);
inline bool are_same_columns(const StoredColumnsPtr& a, const StoredColumnsPtr& b) {
  return a == b || *a == *b;
}

// A batch of *stored rows* has all these columns.
inline const Vector& ids_in(const Batch& stored_rows) {
  return stored_rows.columns[stored_rows.columns.size() - hidden_column_count];
}
// Stored rows that were written under the columns `from`.
Batch under_columns(const Batch& rows, const StoredColumns& from, const StoredColumns& to);

}  // namespace asofdb
