#pragma once

#include <string>

#include "server/ddl/ddl_context.h"

namespace asofdb {

// Returns the command tag.
Task<std::string> create_materialized_view(Ddl& ddl, const pg::CreateTableAsStmt& statement);
Task<void> refresh_materialized_view(Ddl& ddl, const pg::RefreshMatViewStmt& statement);

}  // namespace asofdb
