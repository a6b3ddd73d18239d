#include "planner/binder/key_watches.h"

#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/partition_tree.h"
#include "catalog/schema/references.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

KeyWatch watch_for(KeyEvent event, const Reference& reference, const TableDefinition& written) {
  const ForeignKey& key = *reference.key;
  const bool is_child = event == KeyEvent::ChildWritten;
  const char action = event == KeyEvent::ParentDeleted ? key.on_delete : key.on_update;
  KeyWatch watch{.event = event,
                 .constraint = key.oid,
                 .child = reference.child->oid,
                 .parent = key.referenced_table,
                 .keeps_partial_keys = is_child && key.match == 'f',
                 .keeps_new_key = event == KeyEvent::ParentUpdated && action == cascade_action,
                 .is_deferrable = key.is_deferrable && (is_child || action == no_action),
                 .is_initially_deferred = key.is_initially_deferred};
  for (const AttributeNumber number : is_child ? key.columns : key.referenced_columns) {
    const TableDefinition& named = is_child ? *reference.child : *reference.parent;
    watch.columns.push_back(written.position_of(same_column_in(written, named, number)));
  }
  return watch;
}

bool may_happen(const KeyWatch& watch, const PossibleChanges& changes) {
  if (watch.event == KeyEvent::ParentDeleted) return changes.deletes;
  if (watch.event == KeyEvent::ChildWritten && changes.inserts) return true;
  return !changes.updated_columns.empty() &&
         std::ranges::any_of(watch.columns, [&](uint32_t i) { return changes.updated_columns[i]; });
}

}  // namespace

void PossibleChanges::add_update(const ExprList& old_row, const ExprList& new_row) {
  updated_columns.resize(old_row.size());
  for (size_t i = 0; i < old_row.size(); ++i) {
    if (!same_expr(*old_row[i], *new_row[i])) updated_columns[i] = true;
  }
}

// The order is that in which PostgreSQL's triggers fire: as a parent first, and oldest first.
void watch_foreign_keys(Binding& binding, Modify& modify, const PossibleChanges& changes,
                        const ExprList& old_row) {
  const TableDefinition& table = *modify.table;
  if (!binding.settings().enforces_foreign_keys || table.are_triggers_disabled) return;
  if (table.is_partitioned()) return;
  const Catalog& catalog = binding.catalog().catalog();
  std::vector<KeyWatch>& watches = modify.key_watches;
  if (changes.deletes || !changes.updated_columns.empty()) {
    for (const Reference& reference : references_reaching(catalog, table)) {
      // The key of a partitioned child covers those of its partitions.
      if (reference.key->parent_key != 0) continue;
      watches.push_back(watch_for(KeyEvent::ParentDeleted, reference, table));
      watches.push_back(watch_for(KeyEvent::ParentUpdated, reference, table));
    }
  }
  for (const Reference& reference : references_from(catalog, table.oid)) {
    watches.push_back(watch_for(KeyEvent::ChildWritten, reference, table));
  }
  std::erase_if(watches, [&](const KeyWatch& watch) { return !may_happen(watch, changes); });
  if (watches.empty() || old_row.empty()) return;
  for (const ColumnDefinition& column : table.columns) {
    modify.old_row.push_back(make_constant(Value::null(column.type)));
  }
  for (const KeyWatch& watch : watches) {
    for (const uint32_t position : watch.columns) modify.old_row[position] = old_row[position];
  }
}

}  // namespace asofdb
