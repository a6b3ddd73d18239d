#pragma once

#include <string>
#include <vector>

#include "server/ddl/table_parts.h"

// The steps of CREATE TABLE and ALTER TABLE that concern foreign keys. See table_parts.h.
namespace asofdb {

Task<void> add_foreign_key(Ddl& ddl, Oid table, const WrittenConstraint& written);
// Checks the rows that the table has, unless that was done before.
Task<void> validate_reference(Ddl& ddl, Oid constraint);
// Checks them in any case.
Task<void> check_existing_rows(Ddl& ddl, Oid constraint);
// For a table that gains a child. Locks it and its partitions, and gives them new definitions,
// which stop writers whose snapshots are too old to show the key.
Task<void> hold_referenced_table(Ddl& ddl, Oid table);
// ALTER CONSTRAINT.
void change_deferral(Ddl& ddl, Oid table, const pg::Constraint& tree);
// For the foreign keys from and to columns whose type has changed.
Task<void> recheck_references(Ddl& ddl, Oid table, std::vector<AttributeNumber> columns);
// ENABLE and DISABLE TRIGGER. Those that stand for foreign keys are the only triggers there are.
void switch_triggers(Ddl& ddl, Oid table, const pg::AlterTableCmd& command);
// Throws 55006 if changes to the table await a deferred check.
void require_no_deferred_checks(Ddl& ddl, const CatalogObject& table, std::string_view command);

}  // namespace asofdb
