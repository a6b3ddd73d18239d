#pragma once

#include <vector>

#include "planner/binder/expression/expression.h"
#include "planner/binder/sql_notes.h"

// What the names of columns and ranges mean in a scope and those around it.
namespace asofdb {

// A column, or a whole row.
ExprPtr bind_column_ref(QueryScope& scope, const pg::ColumnRef& reference);
// The columns of `*` or `name.*`.
std::vector<NamedExpr> expand_column_star(QueryScope& scope, const pg::ColumnRef& star);
// Whether the scope's own FROM clause has a column of this name.
bool has_input_column(const QueryScope& scope, std::string_view name);

// Describes a column of `range` for SqlNotes.
SqlNotes::Column describe_column(QueryScope& scope, const FromRange& range,
                                 const RangeColumn& column);

// spelling.cpp: adds a hint that names columns of the scopes with a similar name, if there are any.
// `qualifier` is empty for a bare name.
SqlError with_spelling_hint(const SqlError& error, const QueryScope& scope,
                            std::string_view qualifier, std::string_view name);

// Notes the privilege that it takes to read the column.
void use_column(Binding& binding, const RangeColumn& column);

}  // namespace asofdb
