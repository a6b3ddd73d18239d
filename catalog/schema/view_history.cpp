#include "catalog/schema/view_history.h"

#include <string>

#include "catalog/schema/chosen_names.h"

namespace asofdb {

TablePtr history_table_of(const Catalog& catalog, Oid view) {
  for (const ObjectPtr& dependent : catalog.dependents(view)) {
    TablePtr table = object_cast<TableDefinition>(dependent);
    if (table && table->history_of == view) return table;
  }
  return nullptr;
}

std::vector<ColumnDefinition> history_columns(const TableDefinition& view, Type time) {
  std::vector<ColumnDefinition> columns;
  const auto add = [&](const std::string& name, Type type, Collation collation) {
    columns.push_back({name, type, static_cast<AttributeNumber>(columns.size() + 1)});
    columns.back().collation = collation;
  };
  for (const ColumnDefinition& column : view.columns)
    add(column.name, column.type, column.collation);
  add(choose_name("view", "", "horizon",
                  [&](const std::string& name) { return view.find_column(name).has_value(); }),
      time, Collation::Default);
  return columns;
}

std::shared_ptr<TableDefinition> make_history_table(const Catalog& catalog,
                                                    const TableDefinition& view, Type time) {
  auto table = std::make_shared<TableDefinition>();
  table->parent = view.parent;
  table->name = choose_name(view.name, "", "history", [&](const std::string& name) {
    return catalog.is_name_taken(view.parent, name);
  });
  table->owner = view.owner;
  table->history_of = view.oid;
  table->columns = history_columns(view, time);
  table->next_column_number = static_cast<AttributeNumber>(table->columns.size() + 1);
  table->acl = view.acl;
  if (!table->acl) return table;
  for (AclEntry& entry : *table->acl) {
    if (entry.grantee == view.owner) continue;
    entry.privileges &= static_cast<uint32_t>(Privilege::Select);
    entry.grant_options &= entry.privileges;
  }
  std::erase_if(*table->acl, [](const AclEntry& entry) { return entry.privileges == 0; });
  return table;
}

}  // namespace asofdb
