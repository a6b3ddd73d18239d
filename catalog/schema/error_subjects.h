#pragma once

#include <string>

#include "catalog/schema/catalog.h"
#include "common/error.h"

// What the violation of a constraint is about, for SqlError::about.
namespace asofdb {

inline ErrorSubject constraint_subject(const Catalog& catalog, const TableDefinition& table,
                                       const std::string& constraint) {
  return {catalog.find(table.parent)->name, table.name, {}, constraint};
}

inline ErrorSubject column_subject(const Catalog& catalog, const TableDefinition& table,
                                   const std::string& column) {
  return {catalog.find(table.parent)->name, table.name, column, {}};
}

}  // namespace asofdb
