#pragma once

#include "server/ddl/ddl_context.h"

namespace asofdb {

// For the table's last index, which has just been added. Throws if its expressions fail for a row,
// and 23505 if it is unique and the rows are not. A unique one is built meanwhile, and any other in
// the background after the commit.
Task<void> check_new_index(Ddl& ddl, Oid table);

Task<void> reindex(Ddl& ddl, const pg::ReindexStmt& statement);

}  // namespace asofdb
