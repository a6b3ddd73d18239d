#pragma once

#include <functional>

#include "planner/plan/plan_node.h"

// The fields of each kind of node, by role. With rewrite_exprs, these are all that generic code
// needs to know of a new kind.
namespace asofdb {

using IdVisitor = std::function<void(ColumnId&)>;

// Where the node names a column that it yields or makes for its own use. An assignment that only
// passes a column on is visited too.
void visit_assigned_ids(PlanNode& node, const IdVisitor& visit);
// Where it names a column of an input other than in an expression.
void visit_input_ids(PlanNode& node, const IdVisitor& visit);

// The node's own fields, with no inputs.
PlanPtr copy_node(const PlanNode& node);

}  // namespace asofdb
