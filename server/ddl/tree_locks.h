#pragma once

#include <vector>

#include "catalog/schema/partition_tree.h"
#include "server/ddl/ddl_context.h"

// DDL that changes which partitions a table has locks it and all its ancestors. So a statement that
// holds any lock on a partitioned table sees the same leaves throughout.
namespace asofdb {

// The root first. It does nothing unless the table exists and is a partition.
Task<void> lock_ancestors(Ddl& ddl, Oid table);
// The table is locked. Returns them as descendants_of does.
Task<std::vector<Oid>> lock_descendants(Ddl& ddl, Oid table, LockMode mode = LockMode::Exclusive);
// lock_owned_relation, after the ancestors if the name means a partition.
Task<RelationPtr> lock_owned_with_ancestors(Ddl& ddl, RelationName name,
                                            bool may_be_missing = false);
// The first half of that.
Task<void> lock_ancestors_of_owned(Ddl& ddl, RelationPtr relation);

// These give locked tables a new definition that is the same, which stops writers whose snapshots
// are too old to show a change.
void renew_definition(Ddl& ddl, Oid table);
void renew_with_ancestors(Ddl& ddl, Oid table);

}  // namespace asofdb
