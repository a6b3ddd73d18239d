#include "storage/part/stored_column.h"

#include <algorithm>

#include "storage/encoding/vector_column.h"

namespace asofdb {

Vector StoredColumn::missing_values(uint32_t row_count) const {
  return Vector::constant(missing_value.is_null() ? Value::null(type) : missing_value, row_count);
}

ColumnStats StoredColumn::missing_stats(uint64_t row_count) const {
  ColumnStats stats = compute_stats(missing_values(1));
  stats.null_count *= row_count;
  return stats;
}

StoredColumnsPtr with_hidden_columns(StoredColumns columns) {
  columns.push_back({row_id_column, TypeId::Int8});
  columns.push_back({row_version_column, TypeId::Int8});
  return std::make_shared<const StoredColumns>(std::move(columns));
}

const StoredColumn& column_at(const StoredColumns& columns, uint32_t position) {
  if (position < row_id_column) return columns[position];
  return columns.at(columns.size() - hidden_column_count + (position - row_id_column));
}

std::optional<size_t> find_column(const StoredColumns& columns, uint32_t id) {
  const auto found = std::ranges::lower_bound(columns, id, {}, &StoredColumn::id);
  if (found == columns.end() || found->id != id) return std::nullopt;
  return found - columns.begin();
}

uint32_t own_index_id(const StoredColumns& columns, uint32_t index) {
  const IndexAliases* aliases = column_at(columns, row_id_column).index_aliases.get();
  if (aliases == nullptr) return index;
  const auto found = std::ranges::find(*aliases, index, &IndexAliases::value_type::first);
  return found == aliases->end() ? 0 : found->second;
}

Batch under_columns(const Batch& rows, const StoredColumns& from, const StoredColumns& to) {
  Batch mapped{{}, rows.size};
  mapped.columns.reserve(to.size());
  for (const StoredColumn& column : to) {
    const std::optional<size_t> position = find_column(from, column.id);
    mapped.columns.push_back(position ? rows.columns[*position] : column.missing_values(rows.size));
  }
  return mapped;
}

}  // namespace asofdb
