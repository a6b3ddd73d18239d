#pragma once

#include <optional>
#include <string>

#include "server/ddl/ddl_context.h"

namespace asofdb {

Task<void> create_extension(Ddl& ddl, const pg::CreateExtensionStmt& statement);
Task<void> drop_extension(Ddl& ddl, const std::string& name, const pg::DropStmt& statement);
Task<void> comment_on_extension(Ddl& ddl, const std::string& name, std::optional<std::string> text);

}  // namespace asofdb
