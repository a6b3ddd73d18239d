#pragma once

#include <vector>

#include "server/ddl/ddl_context.h"

namespace asofdb {

// A plan that yields every column of a table, and the rows that the table had when it was made.
// Those of its partitions are not among them.
class ExistingRows {
 public:
  ExistingRows(Ddl& ddl, TablePtr table);

  const TableDefinition& table() const { return *table_; }
  // An expression that reads the table's columns by position, as it reads the plan's.
  ExprPtr over_plan(const ExprPtr& expr) const;
  const ScannedRows& rows() const { return rows_; }
  Plan take_plan() { return std::move(plan_); }

 private:
  TablePtr table_;
  Plan plan_;
  ScannedRows rows_;
};

struct NewValue {
  AttributeNumber column;
  ExprPtr expr;  // reads the old row's columns by position
};

// Detaches the table from its rows, which an ExistingRows can still read.
void give_empty_storage(Ddl& ddl, TableDefinition& table);
// Gives the table, as it is now defined, a row for each old one. The values are evaluated in their
// order; a column that has none keeps its old value, or is NULL if it is new.
Task<void> rewrite_table(Ddl& ddl, ExistingRows old_rows, std::vector<NewValue> values);

}  // namespace asofdb
