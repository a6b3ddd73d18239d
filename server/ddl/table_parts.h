#pragma once

#include <string>
#include <vector>

#include "server/ddl/ddl_context.h"

// The steps that CREATE TABLE and ALTER TABLE are made of. Each edits a table that is in the
// transaction's catalog and locked, and checks the rows that it has.
namespace asofdb {

// A constraint, and the column in whose definition it was written, if any.
struct WrittenConstraint {
  const pg::Constraint* tree;
  std::string column;
  bool is_deferrable = false;
  bool is_initially_deferred = false;
};

// Throws for a type or a name that no column may have.
void append_column(TableDefinition& table, std::string name, DeclaredType type,
                   Collation collation);
// What a column's definition asks for besides the column and its default.
struct ColumnConstraints {
  bool not_null = false;
  std::vector<WrittenConstraint> others;  // keys, CHECKs and references
  const pg::Node* generation = nullptr;   // for set_generation
};
// Any rows that the table has read NULL in the new column.
Task<ColumnConstraints> add_column(Ddl& ddl, Oid table, const pg::ColumnDef& column);
// The same for a column that a new partition has from its parent.
ColumnConstraints apply_column_options(Ddl& ddl, Oid table, const pg::ColumnDef& column);
DeclaredType column_type(const Ddl& ddl, const pg::ColumnDef& column);
Collation declared_collation(const Ddl& ddl, const pg::ColumnDef& column, DeclaredType type);
// A null expression drops it.
void set_default(Ddl& ddl, Oid relation, const std::string& column, const pg::Node* expression);
Task<void> set_not_null(Ddl& ddl, Oid table, std::string column);

Task<void> add_constraints(Ddl& ddl, Oid table, std::vector<WrittenConstraint> constraints);

// Names the index if it has no name. It leaves the table's partitions to the caller.
Task<void> add_index(Ddl& ddl, Oid table, IndexDefinition index);
Task<void> remove_index(Ddl& ddl, Oid table, IndexDefinition index, bool cascades);
void add_check(Ddl& ddl, Oid table, CheckConstraint check);
Task<void> validate_check(Ddl& ddl, Oid table, std::string name);
// The listed columns, or else the one in whose definition the constraint stands.
std::vector<AttributeNumber> numbers_in_key(const TableDefinition& table, const NodeList& names,
                                            const std::string& own_column = {});
std::vector<AttributeNumber> key_numbers(const IndexDefinition& index);
// The given name, which must be free, or else one that is made of the columns and the label.
std::string constraint_name(const TableDefinition& table, const std::string& given,
                            const std::vector<AttributeNumber>& columns, std::string_view label);
void require_no_primary_key(const TableDefinition& table);
// PRIMARY KEY or UNIQUE with USING INDEX.
Task<void> adopt_index(Ddl& ddl, Oid table, const pg::Constraint& tree);
bool has_constraint(const TableDefinition& table, const std::string& name);
void require_free_constraint_name(const TableDefinition& table, const std::string& name);
SqlError no_such_constraint(const TableDefinition& table, const std::string& name);

// Creates the sequence behind a serial or identity column, and makes it the column's default.
Task<void> add_column_sequence(Ddl& ddl, Oid table, std::string column, Identity identity,
                               const NodeList& options);
// Applies sequence options to one that is locked.
Task<void> change_sequence(Ddl& ddl, Oid sequence, const NodeList& options);
void restart_sequence(Ddl& ddl, Oid sequence);

// Throws 40001 if the snapshot is too old to tell.
bool may_have_rows(Ddl& ddl, const TableDefinition& table);
// Expressions here read the table's columns by position.
Task<bool> has_row_where(Ddl& ddl, TablePtr table, ExprPtr condition);

}  // namespace asofdb
