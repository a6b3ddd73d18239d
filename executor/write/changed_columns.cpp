#include "executor/write/changed_columns.h"

#include <algorithm>

#include "catalog/schema/bound_index.h"
#include "common/types/comparable.h"
#include "executor/operators/input_columns.h"

namespace asofdb {
namespace {

bool upsert_keeps_column(const OnConflict& conflict, const TableDefinition& table,
                         uint32_t position) {
  const ColumnDefinition& column = table.columns[position];
  const Expr& value = *conflict.updated_row[position];
  const auto copies = [&](const ColumnList& row) {
    return value.kind == ExprKind::Column && value.column == row[position];
  };
  const auto is_in_key = [&](uint32_t index) {
    return std::ranges::count(table.indexes[index].keys, column.number, &IndexKey::column) > 0;
  };
  if (copies(conflict.existing_columns)) return true;
  // An expression can tell equal values apart, such as 1.0 and 1.00.
  return copies(conflict.excluded_columns) && std::ranges::all_of(conflict.keys, is_in_key) &&
         (is_own_comparable(column.type) ||
          std::ranges::none_of(table.indexes, &IndexDefinition::has_expressions));
}

}  // namespace

std::vector<uint32_t> changed_columns(const Modify& node) {
  if (node.assigned_columns) return *node.assigned_columns;
  std::vector<uint32_t> changed = first_positions(node.table->columns.size());
  if (!node.on_conflict || !node.on_conflict->updates()) return changed;
  std::erase_if(changed, [&](uint32_t position) {
    return upsert_keeps_column(*node.on_conflict, *node.table, position);
  });
  return changed;
}

bool conflict_moves_keys(const Modify& node, const Catalog& catalog) {
  if (!node.on_conflict || !node.on_conflict->updates()) return false;
  const std::vector<uint32_t> changed = changed_columns(node);
  return std::ranges::any_of(bound_indexes(catalog, node.table), [&](const BoundIndexPtr& index) {
    return index->is_unique && index->reads_any(changed);
  });
}

}  // namespace asofdb
