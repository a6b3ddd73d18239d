#pragma once

#include <optional>
#include <vector>

#include "catalog/schema/catalog.h"

namespace asofdb {

// The values of ForeignKey::on_delete and on_update.
constexpr char no_action = 'a';
constexpr char restrict_action = 'r';
constexpr char cascade_action = 'c';
constexpr char set_null_action = 'n';
constexpr char set_default_action = 'd';

// A foreign key and its two tables, which may be the same.
struct Reference {
  TablePtr child;
  TablePtr parent;
  const ForeignKey* key = nullptr;  // within `child`
};

// Nothing if the constraint has been dropped.
std::optional<Reference> find_reference(const Catalog& catalog, Oid constraint);
// Both give the oldest first.
std::vector<Reference> references_from(const Catalog& catalog, Oid child);
std::vector<Reference> references_to(const Catalog& catalog, Oid parent);
// Those that may refer to a row of the table: to it, or to a table that it is a partition of.
std::vector<Reference> references_reaching(const Catalog& catalog, const TableDefinition& table);

}  // namespace asofdb
