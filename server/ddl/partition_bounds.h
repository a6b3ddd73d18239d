#pragma once

#include "server/ddl/ddl_context.h"

// PARTITION BY and FOR VALUES, as they are written.
namespace asofdb {

// The table has its columns, and no rows.
void declare_partition_scheme(Ddl& ddl, Oid table, const pg::PartitionSpec& spec);
// Throws 0A000 for a unique index that two partitions could hold one key of.
void require_partition_key_in(const TableDefinition& table, const IndexDefinition& index);

// Throws 42P17 if it is empty, or shares a key with another partition of the parent.
PartitionBound bound_of_new_partition(Ddl& ddl, const TableDefinition& parent,
                                      const std::string& name, const pg::PartitionBoundSpec& spec);

// A partitioned table and its partitions cannot have a time column.
SqlError time_column_in_partitions();

}  // namespace asofdb
