#pragma once

#include "functions/expr/side_effects.h"
#include "planner/plan/plan_node.h"

// What running a plan can do besides yielding rows.
namespace asofdb {

// Those of the node's own expressions.
SideEffects effects_of_node(const PlanNode& node);
// Those of the node and all below it.
SideEffects effects_of_plan(const PlanNode& root);
// Whether the node or any below it calls set_config.
bool plan_writes(const PlanNode& root);
bool plan_changes_settings(const PlanNode& root);
// Whether an expression in the node or below it raises an error for some values.
bool plan_may_raise(const PlanNode& root);

}  // namespace asofdb
