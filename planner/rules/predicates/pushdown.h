#pragma once

#include "planner/plan/nodes.h"
#include "planner/rules/rules.h"

// What other rules need of push_predicates_down.
namespace asofdb {

// A predicate on the input of a node that has one, such that filtering by it does the work of
// `predicate` on the node's output. A null pointer if there is none.
ExprPtr predicate_below(const PlanNode& node, const ExprPtr& predicate);
// Likewise for one input of a union, which always has one.
ExprPtr predicate_below(const UnionAll& all, size_t input, const ExprPtr& predicate);

// Filters the node's rows, as far down as it can, by harmless predicates that change no answer. It
// leaves out those already applied and those that would come to raise errors on the way down.
// Returns whether it added any.
bool add_implied_predicates(PlanPtr& node, const ExprList& predicates, RuleContext& context);

}  // namespace asofdb
