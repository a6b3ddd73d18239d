#include "server/ddl/key_collation.h"

#include "planner/binder/binder.h"

namespace asofdb {

Collation named_collation(const NodeList& name, Type type) {
  pg::CollateClause clause;
  *clause.mutable_collname() = name;
  clause.set_location(no_offset);
  return resolve_collation(clause, type);
}

Collation own_collation(const ColumnDefinition& column) {
  return column.collation == Collation::Default ? collation_of_type(column.type) : column.collation;
}

}  // namespace asofdb
