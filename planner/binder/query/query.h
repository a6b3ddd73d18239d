#pragma once

#include "planner/binder/scope.h"

namespace asofdb {

struct QueryOptions {
  // Leaves result columns that are bare literals or parameters for the caller to type.
  bool keeps_untyped = false;
  bool ignores_into = false;
  // Set for the body of a CTE of WITH RECURSIVE.
  CommonTable* recursive = nullptr;
  std::string_view recursion_barrier;  // see QueryScope
};

// SELECT, VALUES or a set operation. `parent` is null at the top and for a view.
BoundQuery bind_query(Binding& binding, QueryScope* parent, const pg::SelectStmt& query,
                      const QueryOptions& options = {});

// What a caller should coerce for this column: its untyped literal, or else the column.
ExprPtr value_of(const Binding& binding, const QueryColumn& column);

// values.cpp: a relation of these rows, whose items have the columns' types.
PlanPtr make_values(Binding& binding, const ColumnList& columns, std::vector<ExprList> rows);
void require_row_length(const pg::Node& row, size_t length, size_t first_length);
BoundQuery bind_values(QueryScope& scope, const NodeList& rows);

// subqueries.cpp: defers the join of a subquery, which runs only where the scope's guards let it.
void defer_subquery(QueryScope& scope, std::unique_ptr<Join> join, const ColumnList& defined);

// set_operations.cpp
BoundQuery bind_set_operation(QueryScope& scope, const pg::SelectStmt& query,
                              const QueryOptions& options);

// INSERT, UPDATE, DELETE or MERGE, whose columns are those of RETURNING. It is in modify.cpp.
BoundQuery bind_write(Binding& binding, QueryScope* parent, const pg::Node& statement);

// ctes.cpp
void bind_ctes(QueryScope& scope, const pg::WithClause& with);
// Puts the scope's CTEs that have been read, or that write, around the plan.
PlanPtr with_ctes(QueryScope& scope, PlanPtr plan);
// A reading of the CTE that has this name, if one is in sight.
std::optional<BoundQuery> scan_cte(QueryScope& scope, const std::string& name);
// Lets the recursive term read a working table with the first term's columns.
void begin_recursive_term(Binding& binding, CommonTable& cte, const BoundQuery& first_term);
// Throws 42P19 unless the term reads the working table once, and in a way that can be iterated.
void check_recursive_term(const CommonTable& cte, const PlanNode& term);

}  // namespace asofdb
