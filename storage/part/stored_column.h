#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "storage/encoding/column_data.h"
#include "storage/part/row_address.h"

namespace asofdb {

// For each index of a group of tables, its id and that of the member's own.
using IndexAliases = std::vector<std::pair<uint32_t, uint32_t>>;

struct StoredColumn {
  // Never used again within the table, and always with the same type.
  uint32_t id = 0;
  Type type;
  // What the column holds in rows that were written without it.
  Value missing_value;
  // Set only in the id column of a table that is read as a member of a group: see table_group.h.
  RowId id_shift = 0;
  std::shared_ptr<const IndexAliases> index_aliases;

  Vector missing_values(uint32_t row_count) const;
  ColumnStats missing_stats(uint64_t row_count) const;

  friend bool operator==(const StoredColumn& a, const StoredColumn& b) {
    return a.id == b.id && a.type == b.type && a.missing_value == b.missing_value &&
           a.id_shift == b.id_shift;
  }
};

// A table's own columns, and then the two hidden ones. Their ids ascend, except in a member of a
// group.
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

inline RowId id_shift_of(const StoredColumns& columns) {
  return columns[columns.size() - hidden_column_count].id_shift;
}
// The id under which the table keeps an index's files. Zero if it is a member that lacks the index.
uint32_t own_index_id(const StoredColumns& columns, uint32_t index);

// A batch of *stored rows* has all these columns.
inline const Vector& ids_in(const Batch& stored_rows) {
  return stored_rows.columns[stored_rows.columns.size() - hidden_column_count];
}
// Stored rows that were written under the columns `from`.
Batch under_columns(const Batch& rows, const StoredColumns& from, const StoredColumns& to);

}  // namespace asofdb
