#pragma once

#include <vector>

#include "planner/binder/binding.h"

// Statements on tables of which a restore has left out a part: see server/ddl/restoring.h.
namespace asofdb {

// Whether check_function_bodies is off, as it is in every script of pg_dump's.
bool is_restoring(const Settings& settings);

// Throws 0A000 if a view, policy or routine is about to read a table without the children that it
// had in a dump. With fewer rows a NOT IN or an EXCEPT would show what it used to hide.
void require_linked_children(const Binding& binding, const RelationDefinition& relation);

// A dump's INSERT has no column list, and DEFAULT, here null, for each generated column. If the
// table lacks some of those, this takes all of them out of the row and its columns' positions.
void skip_left_out_columns(const Binding& binding, const TableDefinition& table, ExprList& row,
                           std::vector<size_t>& positions);

}  // namespace asofdb
