#pragma once

#include <optional>
#include <vector>

#include "server/ddl/existing_rows.h"

namespace asofdb {

// The changes of type and the new columns of one ALTER TABLE, which share at most one rewrite.
// Call the functions in the order of their declarations. The commands must outlive it.
class ColumnChanges {
 public:
  ColumnChanges(Ddl& ddl, Oid table) : ddl_(ddl), table_(table) {}

  // Before any action has run, since USING reads the row as the statement found it.
  void prepare_type_change(const pg::AlterTableCmd& command);
  // Changes the definitions, and leaves the table without rows until `update_rows`.
  void change_types();
  // The table's last column has just been added.
  void note_new_column();
  // Converts the rows, and gives them the new columns' defaults.
  Task<void> update_rows();
  // For the foreign keys on the columns whose type has changed.
  Task<void> recheck_keys();

  Oid table() const { return table_; }

 private:
  struct TypeChange {
    ColumnDefinition old_column;
    DeclaredType type;
    Collation collation;
    ExprPtr value;
  };

  ExprPtr bind_conversion(const pg::ColumnDef& written, size_t position, Type type) const;
  void record_missing_values(const std::vector<NewValue>& defaults) const;

  Ddl& ddl_;
  Oid table_;
  std::optional<ExistingRows> old_rows_;
  std::vector<TypeChange> type_changes_;
  std::vector<AttributeNumber> new_defaults_;  // the new columns that have one
};

}  // namespace asofdb
