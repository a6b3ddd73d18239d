#pragma once

#include "catalog/schema/definitions.h"
#include "planner/binder/syntax.h"

// The collations of the keys of indexes and of partitioned tables.
namespace asofdb {

// That which follows COLLATE. Throws 42704 for an unknown name, and 42804 if `type` has none.
Collation named_collation(const NodeList& name, Type type);
// The one that it was declared with, or else its type's.
Collation own_collation(const ColumnDefinition& column);

}  // namespace asofdb
