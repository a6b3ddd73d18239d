#pragma once

#include "server/ddl/ddl_context.h"

// The statements that give a partitioned table a partition, or take one away.
namespace asofdb {

// CREATE TABLE ... PARTITION OF, in two steps around the table's own column options and key. The
// first gives it the parent's columns and returns the parent.
Task<Oid> begin_partition(Ddl& ddl, Oid table, const pg::RangeVar& parent);
Task<void> join_as_partition(Ddl& ddl, Oid table, Oid parent, const pg::PartitionBoundSpec& bound);

// Whether it is ALTER TABLE with ATTACH PARTITION or DETACH PARTITION, which come alone.
bool changes_partitions(const pg::AlterTableStmt& statement);
Task<void> change_partitions(Ddl& ddl, const pg::AlterTableStmt& statement);

}  // namespace asofdb
