#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/ddl/ddl_context.h"

namespace asofdb {

// Takes a column out of a table that is locked, with the table's indexes, constraints and generated
// columns that read it. Adds the columns and indexes to `removed`, and a description of each such
// generated column to `casualties`.
void remove_column(Ddl& ddl, Oid table, AttributeNumber column, std::set<Dependency>& removed,
                   std::vector<std::string>& casualties);

}  // namespace asofdb
