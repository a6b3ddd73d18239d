#pragma once

#include <functional>

#include "planner/plan/nodes.h"

// What can be read off any plan node, whatever its kind.
namespace asofdb {

// Each of the node's own expressions that is not a null pointer, but not those of its inputs.
void for_each_expr(const PlanNode& node, const std::function<void(const ExprPtr&)>& visit);
// Likewise, and `rewrite` may replace the expression by another of the same type.
void rewrite_exprs(PlanNode& node, const std::function<void(ExprPtr&)>& rewrite);
bool any_expr(const PlanNode& node, bool (*test)(const Expr&));

// Those of a Scan, Filter or Join, and a null pointer for any other node.
ExprList* conjuncts_in(PlanNode& node);

// The node and all below it, parents first.
void for_each_node(const PlanNode& node, const std::function<void(const PlanNode&)>& visit);
void edit_each_node(PlanNode& node, const std::function<void(PlanNode&)>& visit);
// Whether `test` holds for the node or any below it.
bool any_node(const PlanNode& node, const std::function<bool(const PlanNode&)>& test);

// output_columns, as a set.
ColumnSet output_set(const PlanNode& node);
// The columns that the node itself reads, in expressions or by id (as a union does its inputs').
// Those that it only passes on do not count. A scan's filters read the scan's own columns.
ColumnSet columns_read(const PlanNode& node);
// The columns that begin at this node.
ColumnList columns_defined(const PlanNode& node);
// The columns that a subtree reads and does not define: those of an enclosing query.
ColumnSet free_columns(const PlanNode& node);

// Whether the node's own expressions or set-returning functions are volatile, or it draws a
// sample, or writes.
bool is_volatile_node(const PlanNode& node);
// Whether running the subtree twice might give different rows for that reason.
bool is_volatile_plan(const PlanNode& node);

// Whether the assignment only keeps a column of the input.
bool passes_on(const Assignment& assignment);
bool is_barrier(const PlanNode& node);
bool is_empty_relation(const PlanNode& node);
// One row of no columns, as under a SELECT without FROM.
bool is_one_row(const PlanNode& node);
// An aggregate with no GROUP BY, which yields exactly one row.
bool is_scalar_aggregate(const PlanNode& node);

}  // namespace asofdb
