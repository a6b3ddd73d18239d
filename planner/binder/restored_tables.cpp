#include "planner/binder/restored_tables.h"

#include "catalog/context/catalog_context.h"

namespace asofdb {

bool is_restoring(const Settings& settings) {
  return settings.texts.contains("check_function_bodies");  // its default is on
}

void require_linked_children(const Binding& binding, const RelationDefinition& relation) {
  const auto* table = relation.as<TableDefinition>();
  if (!table || !binding.is_in_stored_text || binding.only_checks) return;
  for (const Oid oid : table->unlinked_children) {
    const ObjectPtr child = binding.catalog().catalog().find(oid);
    if (!child) continue;
    throw unsupported("table inheritance")
        .with_detail(fmt::format("A view, policy or function reads \"{}\", which has not held the "
                                 "rows of \"{}\" since they were restored.",
                                 table->name, child->name))
        .with_hint("Write ONLY before its name there, or move those rows and drop their table.");
  }
}

void skip_left_out_columns(const Binding& binding, const TableDefinition& table, ExprList& row,
                           std::vector<size_t>& positions) {
  if (row.size() <= table.columns.size() || !is_restoring(binding.settings())) return;
  std::erase(row, nullptr);
  std::erase_if(positions, [&](size_t position) { return table.columns[position].is_generated; });
}

}  // namespace asofdb
