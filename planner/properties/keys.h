#pragma once

#include "planner/plan/join_nodes.h"

// What a subtree's rows are sure to be like. A false answer may mean only that it is not known.
namespace asofdb {

// Whether an expression of the node's outputs is NULL in none of its rows.
bool is_never_null(const Expr& expr, const PlanNode& node);

// Whether NULL equals NULL for the purpose at hand, as in DISTINCT and unlike in a join on `=`.
enum class NullKeys : uint8_t { AreEqual, NeverMatch };

// Whether no two rows have equal values in `columns`. With none, whether there is at most one row.
bool is_unique_on(const PlanNode& node, const ColumnSet& columns, NullKeys nulls);
// Whether at most one row of `side` passes the conjuncts, whatever the other columns in them hold.
bool matches_at_most_once(const PlanNode& side, const ExprList& conjuncts);

}  // namespace asofdb
