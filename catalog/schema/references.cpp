#include "catalog/schema/references.h"

#include <algorithm>
#include <iterator>

#include "catalog/schema/partition_tree.h"

namespace asofdb {
namespace {

// Candidates for the tables whose foreign keys refer to `parent`. A partitioned table's dependents
// include all its partitions, so the dependents of its indexes are used instead.
std::vector<ObjectPtr> possible_children_of(const Catalog& catalog, Oid parent) {
  const TablePtr table = catalog.find<TableDefinition>(parent);
  if (!table || !table->is_partitioned()) return catalog.dependents(parent);
  std::vector<ObjectPtr> found;
  for (const IndexDefinition& index : table->indexes) {
    std::ranges::move(catalog.dependents(index.oid), std::back_inserter(found));
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace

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
  for (const ObjectPtr& dependent : possible_children_of(catalog, parent)) {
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

std::vector<Reference> references_reaching(const Catalog& catalog, const TableDefinition& table) {
  std::vector<Reference> references = references_to(catalog, table.oid);
  for (const TablePtr& ancestor : ancestors_of(catalog, table)) {
    std::ranges::move(references_to(catalog, ancestor->oid), std::back_inserter(references));
  }
  return references;
}

}  // namespace asofdb
