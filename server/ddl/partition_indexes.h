#pragma once

#include "server/ddl/ddl_context.h"

// An index of a partitioned table stands for one in each partition, which is *attached* to it. The
// tables are locked, with all below them.
namespace asofdb {

// Attaches a fitting index of the partition to its parent's, or else makes one.
Task<void> inherit_index(Ddl& ddl, Oid partition, Oid parent_index);
// The same for each partition, after which the index is valid.
Task<void> pass_index_down(Ddl& ddl, Oid index);
// Removes those that are attached to it. It takes the locks.
Task<void> remove_attached_indexes(Ddl& ddl, Oid table, Oid index, bool cascades);

// ALTER INDEX ... ATTACH PARTITION. It takes the locks.
Task<void> attach_index(Ddl& ddl, RelationName parent_name, RelationName name);

// Whether two pieces of stored SQL, either of which may be empty, mean the same over the table.
bool is_same_table_sql(Ddl& ddl, const TableDefinition& table, const std::string& a,
                       const std::string& b);

}  // namespace asofdb
