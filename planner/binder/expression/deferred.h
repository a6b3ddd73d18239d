#pragma once

#include <functional>

#include "planner/binder/scope.h"

// A subquery, window function or set-returning function is bound before the plan that it runs over
// is complete. So its node waits in Binding::deferred, and goes into the plan just below the first
// expression that reads it.
namespace asofdb {

// Puts the deferred nodes that the expressions need on top of `input`.
PlanPtr attach_deferred(Binding& binding, PlanPtr input, const ExprList& exprs);
// A Filter over that. Conjuncts that need no deferred node are applied first, and those whose
// subqueries can fail last.
PlanPtr filter_with_deferred(Binding& binding, PlanPtr input, const ExprList& conjuncts);

// The nodes that the expressions need and that are still deferred, each after those that it needs.
std::vector<DeferredNode*> needed_deferred(const Binding& binding, const ExprList& exprs);
// The columns that an expression reads, itself or through deferred nodes.
ColumnSet columns_behind(const Binding& binding, const ExprPtr& expr);

// An expression that can stand in several places for `expr`: itself, unless it is volatile or so
// large that nested copies would multiply, in which case it is computed once, into a column.
ExprPtr reusable(QueryScope& scope, ExprPtr expr);
// Whether evaluation gets past the scope's guards. Null if there is none.
ExprPtr guard_condition(QueryScope& scope);
// In the deferred nodes of each operand of an AND, replaces the column `stand_in` with a test that
// no other operand which can be computed first is false.
void guard_by_other_operands(Binding& binding, const ExprList& operands, ColumnId stand_in);

}  // namespace asofdb
