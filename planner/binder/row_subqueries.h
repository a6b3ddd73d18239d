#pragma once

#include <memory>

#include "planner/binder/scope.h"
#include "planner/plan/modify_node.h"

// Subqueries that read rows which exist only once a Modify node runs. Each kind becomes a plan over
// a CteScan of those rows.
namespace asofdb {

// Runs the Modify, and yields `returning`, whose expressions have subqueries, in the rows' order.
PlanPtr return_with_subqueries(Binding& binding, std::unique_ptr<Modify> modify,
                               std::vector<Assignment> returning);

// Moves any subqueries and policies of ON CONFLICT DO UPDATE into the node's second input.
void attach_conflict_subqueries(Binding& binding, Modify& modify);

}  // namespace asofdb
