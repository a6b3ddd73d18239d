#pragma once

#include <string>

#include "server/ddl/ddl_context.h"

namespace asofdb {

// Returns the command tag.
Task<std::string> create_materialized_view(Ddl& ddl, const pg::CreateTableAsStmt& statement);
Task<void> refresh_materialized_view(Ddl& ddl, const pg::RefreshMatViewStmt& statement);
// SET or RESET of the options of one that is locked.
Task<void> change_materialized_view_options(Ddl& ddl, Oid view, const pg::AlterTableCmd& command);

}  // namespace asofdb
