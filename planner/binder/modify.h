#pragma once

#include <map>
#include <memory>
#include <vector>

#include "planner/binder/query/from.h"
#include "planner/plan/modify_node.h"

// INSERT, UPDATE, DELETE and MERGE. Each is bound in a scope of its own; see bind_write.
namespace asofdb {

// insert.cpp
BoundQuery bind_insert(QueryScope& scope, const pg::InsertStmt& insert);
// Inserts the query's columns into those at `positions`, with the table's defaults and CHECKs.
std::unique_ptr<Modify> make_insert(Binding& binding, const TablePtr& table,
                                    std::span<const size_t> positions, BoundQuery rows);
// The whole row that WHEN NOT MATCHED THEN INSERT gives.
ExprList bind_merged_insert(QueryScope& scope, const TablePtr& target,
                            const pg::MergeWhenClause& when);

// merge.cpp
BoundQuery bind_merge(QueryScope& scope, const pg::MergeStmt& merge);

// update.cpp
BoundQuery bind_update(QueryScope& scope, const pg::UpdateStmt& update);
BoundQuery bind_delete(QueryScope& scope, const pg::DeleteStmt& remove);
// The whole row after a SET list, in the scope's current clause. `old_row` has the table's columns.
ExprList bind_updated_row(QueryScope& scope, const FromRange& old_row, const NodeList& assignments);

// modify.cpp: what they have in common.
// The table that a statement writes, for which it needs the privilege.
TablePtr find_target(Binding& binding, const pg::RangeVar& name, Privilege privilege);
// The position of a column that is named as a target. Throws 42703.
size_t target_position(const RelationDefinition& table, const pg::ResTarget& target);
// The column's or else its domain's, with exactly the column's type. NULL for a generated column.
ExprPtr default_value(Binding& binding, const ColumnDefinition& column);
// A new plan column for each of the table's.
ColumnList add_row_columns(Binding& binding, const RelationDefinition& table,
                           const std::string& alias);
// A range by which a row of the table is read from these columns.
FromRange& add_row_range(QueryScope& scope, RelationPtr table, const std::string& alias,
                         const ColumnList& columns);
ExprList row_of(const FromRange& range);
// Makes the scan of a table yield each row's address.
ColumnId add_row_address(Binding& binding, const FromRange& table);
// Stored text that reads such a row.
ExprPtr bind_row_expression(Binding& binding, const std::string& sql,
                            const RelationDefinition& table, const ColumnList& columns);
// The same for one that is no condition, so that a bare literal keeps its unknown type.
ExprPtr bind_row_value(Binding& binding, const std::string& sql, const RelationDefinition& table,
                       const ColumnList& columns);
// Sets `written_columns`, `generated` and `checks`. A row that was routed to a partition is within
// its bound.
void add_written_row(Binding& binding, Modify& modify, bool is_routed = false);
// Adds RETURNING, the policies, the scope's CTEs and the right to read the target if it is read.
BoundQuery finish_modify(QueryScope& scope, std::unique_ptr<Modify> modify, FromRange& target,
                         const NodeList& returning);

// The pointer that a FromRange wants, for a definition that outlives the binding.
inline RelationPtr unowned(const RelationDefinition& relation) {
  return {RelationPtr(), &relation};
}

}  // namespace asofdb
