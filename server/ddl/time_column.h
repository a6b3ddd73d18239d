#pragma once

#include <optional>
#include <string>

#include "server/ddl/ddl_context.h"

// A table's time column, and the partitions and retention that go with it. The table is in the
// transaction's catalog, and locked.
namespace asofdb {

// WITH (...) or SET (...), and RESET (...).
Task<void> set_table_options(Ddl& ddl, Oid table, const NodeList& options);
Task<void> reset_table_options(Ddl& ddl, Oid table, const NodeList& options);

// Gives the table this declaration, or none. Rows that are in the order of another column are
// rewritten.
Task<void> declare_time(Ddl& ddl, Oid table, std::optional<TimeDeclaration> time);
// Says how many rows retention will drop first. A new table says nothing if that is none.
Task<void> report_rows_due(Ddl& ddl, Oid table, bool is_new);

// These throw if the table's time column or retention rules the change out.
void require_time_in_key(const TableDefinition& table, const IndexDefinition& index);
void require_no_retention(const TableDefinition& referenced);
void refuse_for_time_column(const TableDefinition& table, AttributeNumber column,
                            std::string_view action);

}  // namespace asofdb
