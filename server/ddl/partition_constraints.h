#pragma once

#include <string>

#include "server/ddl/ddl_context.h"

// A partition has its parent's columns, NOT NULL, checks and foreign keys, and enforces them
// itself. The tables are locked, with all below them.
namespace asofdb {

// With its default and NOT NULL, but not its identity, comment or privileges.
void append_parent_column(Ddl& ddl, TableDefinition& partition, const ColumnDefinition& column);
// For ATTACH PARTITION. Throws 42804 unless it has the same columns, NOT NULL and checks already.
void require_like_parent(Ddl& ddl, const TableDefinition& table, const TableDefinition& parent);

// Gives the partition, and all below it, the constraints that they lack, and checks their rows.
Task<void> inherit_constraints(Ddl& ddl, Oid partition);
// The same for the partitions of a table that was as `before`, with the indexes that it has gained.
// After ALTER TABLE ONLY, those are left to be attached.
Task<void> pass_changes_down(Ddl& ddl, TablePtr before, bool is_only);
// Drops a check or a foreign key of the table from all below it.
void drop_inherited_constraint(Ddl& ddl, const TableDefinition& table, const std::string& name);

}  // namespace asofdb
