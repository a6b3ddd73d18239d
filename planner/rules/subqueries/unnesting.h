#pragma once

#include <optional>

#include "planner/plan/plan_edit.h"
#include "planner/rules/rules.h"

// The parts of unnest_subqueries. Those that take a dependent `join` replace it with a plan that
// has none. Its right input holds no other, and `outer` is the left columns which that input reads.
namespace asofdb {

// Puts the left input in place of the one row under functions in FROM. False if the right input is
// anything more.
bool splice_lateral_functions(PlanPtr& join, ColumnTable& columns);
// Lifts the correlated predicates and expressions up to the join. False where that is not possible,
// or would evaluate something that can fail on rows that the query as written does not.
bool lift_correlation(PlanPtr& join, const ColumnSet& outer, RuleContext& context);

// A correlated subquery as rows that read no outer column.
struct LiftedRows {
  PlanPtr rows;
  // These read the columns of `rows` and outer ones.
  ExprList predicates;
  Substitution columns;  // what each column of the subquery is, in a row that passes
};
// Works on a copy. Nothing where lift_correlation would fail.
std::optional<LiftedRows> lift_rows(const PlanNode& subquery, const ColumnSet& outer,
                                    RuleContext& context);

// Makes it an ASOF join, if the subquery asks for the first rows in some order. This is
// join_closest_rows for one join.
bool join_to_first_rows(PlanPtr& join, RuleContext& context);
// Runs the subquery for all distinct outer values at once. Serves every subquery.
void join_with_domain(PlanPtr& join, const ColumnSet& outer, RuleContext& context);

// Makes `rows` a reader of the CTE returned, which still lacks its body.
std::unique_ptr<WithCte> store_rows(PlanPtr& rows, ColumnTable& columns);
// `body` as it is, if `with` is a null pointer.
PlanPtr complete_with(std::unique_ptr<WithCte> with, PlanPtr body);

// The conjuncts of a dependent join that decide whether a left row reaches the subquery at all.
ExprList guards_of(const Join& join);
// A CASE in which each condition is tested only where those before it hold.
ExprPtr only_if(const ExprList& conditions, ExprPtr value, const ExprPtr& otherwise);

// Replaces a Limit with a plan that limits each group of rows with equal keys.
void limit_each_group(PlanPtr& limit, const ExprList& keys, RuleContext& context);
// Likewise for a DistinctOn.
void distinct_in_each_group(PlanPtr& distinct_on, ExprList keys, ColumnTable& columns);

// Once a scalar aggregate has keys, it has no row for an outer row with no input, and a left join
// gives NULL for it. This gives new ids to the calls for which that is wrong, such as count, and
// returns what their old ids must be above the join.
std::vector<Assignment> restore_empty_results(Aggregate& aggregate, RuleContext& context);

// Adds a column that is true, so that NULL in it marks the rows which an outer join pads.
ExprPtr add_presence_marker(PlanPtr& input, ColumnTable& columns);

}  // namespace asofdb
