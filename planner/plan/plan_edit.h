#pragma once

#include <unordered_map>

#include "planner/plan/join_nodes.h"
#include "planner/plan/nodes.h"
#include "planner/plan/time_join_node.h"

// Building, renaming and copying plans.
namespace asofdb {

// Adds to the input if that is a Filter, and returns it as it is for no conjuncts.
PlanPtr make_filter(PlanPtr input, ExprList conjuncts);
PlanPtr make_project(PlanPtr input, std::vector<Assignment> assignments);
// The input's columns and these.
PlanPtr extend_with(PlanPtr input, std::vector<Assignment> added, const ColumnTable& columns);
// Keeps the rows that `input` drops from whatever is put above; see Project::is_barrier.
PlanPtr make_barrier(PlanPtr input, const ColumnTable& columns);
// Assignments that pass the columns on.
std::vector<Assignment> pass_through(const ColumnList& ids, const ColumnTable& columns);
// Makes the projection pass these on too, unless it does.
void pass_on(Project& project, const ColumnList& ids, const ColumnTable& columns);
std::unique_ptr<Join> make_join(JoinType type, PlanPtr left, PlanPtr right, ExprList conjuncts);
// A relation with these columns and no rows.
PlanPtr make_empty(ColumnList ids);
// One row of no columns.
PlanPtr make_one_row();
PlanPtr make_sort(PlanPtr input, std::vector<SortKey> keys);

// These put a node above `input`, and return the int8 column that it adds.
ExprPtr number_rows(PlanPtr& input, std::string name, ColumnTable& columns);
ExprPtr number_rows_within(PlanPtr& input, ExprList partition_keys, std::vector<SortKey> order,
                           ColumnTable& columns);
// The first row of each partition.
PlanPtr keep_first_rows(PlanPtr input, ExprList partition_keys, std::vector<SortKey> order,
                        ColumnTable& columns);

using ColumnMap = std::unordered_map<ColumnId, ColumnId>;
using Substitution = std::unordered_map<ColumnId, ExprPtr>;

// Columns that are not in the map stay as they are.
ExprPtr rename_columns(const ExprPtr& expr, const ColumnMap& renamed);
ExprPtr substitute(const ExprPtr& expr, const Substitution& replacements);
// In each of the node's expressions. False, with no change, if one would grow too large.
bool substitute_in_node(PlanNode& node, const Substitution& replacements);
// Wherever the node, or the subtree, reads or defines them.
void rename_in_node(PlanNode& node, const ColumnMap& renamed);
void rename_columns(PlanNode& root, const ColumnMap& renamed);

// A new column with the type and name of another.
ColumnId add_column_like(ColumnId model, ColumnTable& columns);
// A copy with the same column ids, for use in another Plan.
PlanPtr copy_plan(const PlanNode& root);
// A copy for use in the same Plan. The columns that the subtree defines get fresh ids, which are
// added to `renamed`; free columns that are already in `renamed` are replaced too. CTE ids are
// kept, since a CteScan reads the nearest enclosing node of its id.
PlanPtr clone_plan(const PlanNode& root, ColumnTable& columns, ColumnMap& renamed);

}  // namespace asofdb
