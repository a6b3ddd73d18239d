#pragma once

#include <vector>

#include "server/ddl/ddl_context.h"

// The definitions of stored generated columns, in a table that is locked.
namespace asofdb {

// Once the table has every column that the expression may read. It leaves the rows as they are.
// False if a restore has left the expression out.
bool set_generation(Ddl& ddl, Oid table, const std::string& column, const pg::Node& expression);
// ALTER COLUMN ... DROP EXPRESSION
void drop_generation(Ddl& ddl, Oid table, const pg::AlterTableCmd& command);
// The generated columns that read the one at this position.
std::vector<AttributeNumber> columns_generated_from(Ddl& ddl, const TableDefinition& table,
                                                    size_t position);

}  // namespace asofdb
