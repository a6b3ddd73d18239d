#pragma once

#include "functions/resolve.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/nodes.h"

// Where a plan can raise an error. rules/predicates/postpone_errors.cpp explains prefilters and
// rechecks.
namespace asofdb {

// As may_raise, but a prefilter does not.
bool may_raise_as_conjunct(const Expr& conjunct);
bool is_recheck(const ExprPtr& conjunct);
// The predicate that a prefilter tests, or any other conjunct as it is.
const ExprPtr& without_prefilter(const ExprPtr& conjunct);
// Removes the rechecks, and returns them.
ExprList take_rechecks(ExprList& conjuncts);
// Makes the node's prefilters pass only the rows on which they really fail.
void make_prefilters_exact(PlanNode& node);

// Whether the expression gives NULL, and no error, where an outer join has made all of `columns`
// NULL. `a + 1 / coalesce(b, 0)` does not.
bool is_null_on_padding(const ExprPtr& expr, const ColumnSet& columns,
                        const ResolveContext& context);

// Whether the node's own expressions can fail, or it checks that a subquery finds only one row.
bool node_may_raise(const PlanNode& node);
// Likewise for a Single or Mark join's subquery and its test. The left input may be missing.
bool subquery_may_raise(const Join& join);
// Whether the projection can fail, and so belongs above the joins that may reject its rows. That of
// an aggregate's one row is better computed once.
bool should_compute_late(const Project& project);
// Whether the conjunct equates the two sides of one of the joins at the top of the subtree.
bool is_join_key_within(const Expr& conjunct, const PlanNode& node);
// Whether a predicate that sinks into the subtree meets only the rows that the subtree yields.
bool is_filtered_scan(const PlanNode& node);

}  // namespace asofdb
