#pragma once

#include <string>

#include "server/ddl/ddl_context.h"

// A restore goes on after a statement has failed. So where a refusal would cost a whole table, or
// leave rows more open than they were, only the part that cannot be had is refused, with a warning.
namespace asofdb {

bool is_restoring(const Ddl& ddl);

void warn_of_refusal(const Ddl& ddl, std::string message, std::string detail);

// For the failure of a part of a table's definition, such as a default that calls a function in
// PL/pgSQL. Throws it, unless the table is being restored and the part needs what is missing here.
void leave_out_or_fail(const Ddl& ddl, const SqlError& error, const std::string& part);

// For a generated column whose expression is left out. A dump has none of its values, and NULLs
// could fail the table's constraints or pass a policy.
void remove_left_out_column(Ddl& ddl, Oid table, const std::string& column);
// ATTACH PARTITION for a locked table whose partition key is left out.
Task<void> leave_unattached(Ddl& ddl, Oid parent, const pg::RangeVar& name);

// Gives a restored table the columns of those that it INHERITS, but no link to them. Throws 0A000
// outside a restore.
Task<void> add_inherited_columns(Ddl& ddl, Oid table, const NodeList& parents);
// Applies a definition of a column that the table has already inherited.
Task<void> merge_inherited_column(Ddl& ddl, Oid table, const pg::ColumnDef& column);

}  // namespace asofdb
