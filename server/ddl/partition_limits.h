#pragma once

#include <string>

#include "server/ddl/ddl_context.h"

// What ALTER TABLE may not do, because a partition would then differ from its parent.
namespace asofdb {

// `is_only` is for ALTER TABLE ONLY.
void check_action_in_tree(const Catalog& catalog, const TableDefinition& table,
                          const pg::AlterTableCmd& command, bool is_only);
// After ALTER TABLE ONLY, which may have set a column NOT NULL.
void require_not_null_below(const Catalog& catalog, const TableDefinition& table);

// For RENAME of a column, or of a check. Locks and returns the tables that must follow.
Task<std::vector<Oid>> partitions_to_rename_in(Ddl& ddl, Oid table,
                                               const pg::RenameStmt& statement);

}  // namespace asofdb
