#pragma once

#include <optional>
#include <string>

#include "server/ddl/ddl_context.h"

namespace asofdb {

Task<void> create_policy(Ddl& ddl, const pg::CreatePolicyStmt& statement);
Task<void> alter_policy(Ddl& ddl, const pg::AlterPolicyStmt& statement);
Task<void> rename_policy(Ddl& ddl, const pg::RenameStmt& statement);
// `name` is the table's dotted name, followed by the policy's.
Task<void> drop_policy(Ddl& ddl, const NodeList& name, bool may_be_missing);
Task<void> comment_on_policy(Ddl& ddl, const NodeList& name, std::optional<std::string> text);

// ENABLE, DISABLE, FORCE or NO FORCE ROW LEVEL SECURITY, for a table that is locked.
void switch_row_security(Ddl& ddl, Oid table, pg::AlterTableType action);

// Throws 0A000 if a policy reads the column, whose type is to change.
void require_no_policy_on(const Catalog& catalog, Dependency column);

}  // namespace asofdb
