#include "planner/binder/sql_notes.h"

#include <set>

#include "catalog/schema/catalog.h"

namespace asofdb {

std::vector<Dependency> SqlNotes::dependencies(const Catalog& catalog) const {
  std::set<Dependency> found(other_columns.begin(), other_columns.end());
  for (const auto& named : relations) found.insert({named.relation->oid});
  for (const auto& use : columns) found.insert(use.column.source);
  for (const auto& column : using_columns) found.insert(column.source);
  for (const auto& star : stars) {
    for (const auto& column : star.columns) found.insert(column.source);
  }
  for (const auto& literal : relation_literals) {
    if (catalog.find(literal.relation)) found.insert({literal.relation});
  }
  for (const auto& use : type_names) found.insert({use.type});
  for (const auto& [offset, value] : enum_literals) found.insert({value.type().enum_oid});
  for (const auto& call : schema_calls) {
    found.insert({call.provider});
    found.insert({call.schema});
  }
  found.erase(Dependency{});
  return {found.begin(), found.end()};
}

}  // namespace asofdb
