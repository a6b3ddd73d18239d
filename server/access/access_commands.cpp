#include "server/access/access_commands.h"

#include "pg_query.pb.h"
#include "server/access/access_statements.h"

namespace asofdb {

RunCommand access_command(const Statement& statement) {
  using pg_query::Node;
  const Node& node = statement.tree();
  switch (node.node_case()) {
    case Node::kCreateRoleStmt: return run_create_role;
    case Node::kAlterRoleStmt: return run_alter_role;
    case Node::kRenameStmt:
      return node.rename_stmt().rename_type() == pg_query::OBJECT_ROLE ? run_rename_role : nullptr;
    case Node::kDropRoleStmt: return run_drop_role;
    case Node::kGrantRoleStmt: return run_grant_role;
    case Node::kAlterRoleSetStmt: return run_alter_role_set;
    case Node::kAlterDatabaseSetStmt: return run_alter_database_set;
    case Node::kGrantStmt: return run_grant;
    case Node::kAlterDefaultPrivilegesStmt: return run_alter_default_privileges;
    case Node::kReassignOwnedStmt: return run_reassign_owned;
    case Node::kDropOwnedStmt: return run_drop_owned;
    default: return nullptr;
  }
}

}  // namespace asofdb
