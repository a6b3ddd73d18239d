#include "catalog/schema/references.h"

#include <algorithm>

namespace asofdb {

std::optional<Reference> find_reference(const Catalog& catalog, Oid constraint) {
  const TablePtr child = catalog.find_table_with(constraint);
  if (!child) return std::nullopt;
  const auto key = std::ranges::find(child->foreign_keys, constraint, &ForeignKey::oid);
  return Reference{child, catalog.find<TableDefinition>(key->referenced_table), &*key};
}

std::vector<Reference> references_from(const Catalog& catalog, Oid child) {
  std::vector<Reference> references;
  const TablePtr table = catalog.find<TableDefinition>(child);
  for (const ForeignKey& key : table->foreign_keys) {
    references.push_back({table, catalog.find<TableDefinition>(key.referenced_table), &key});
  }
  return references;
}

std::vector<Reference> references_to(const Catalog& catalog, Oid parent) {
  std::vector<Reference> references;
  for (const ObjectPtr& dependent : catalog.dependents(parent)) {
    const TablePtr child = object_cast<TableDefinition>(dependent);
    if (!child) continue;
    for (const ForeignKey& key : child->foreign_keys) {
      if (key.referenced_table != parent) continue;
      references.push_back({child, catalog.find<TableDefinition>(parent), &key});
    }
  }
  std::ranges::sort(references, {}, [](const Reference& each) { return each.key->oid; });
  return references;
}

}  // namespace asofdb
