#pragma once

#include "planner/binder/binding.h"
#include "planner/plan/modify_node.h"

// Stored generated columns. A row is bound with NULL in their place, and the Modify computes them
// from the rest of it, whose volatile values are thus evaluated only once.
namespace asofdb {

// Sets `generated`, over the `written_columns`.
void add_generated_columns(Binding& binding, Modify& modify);
// Puts NULL in `row` for each generated column whose inputs are not those of `old_row`.
void clear_stale_generated(Binding& binding, const RelationDefinition& table,
                           const ExprList& old_row, ExprList& row);
// 428C9, with the given message.
SqlError generated_column_error(const ColumnDefinition& column, std::string message);

}  // namespace asofdb
