#pragma once

#include <optional>

#include "functions/expr/column_set.h"
#include "functions/expr/expr.h"
#include "functions/resolve.h"

// Rewrites expressions into simpler ones that give the same results. Each of these returns the very
// pointers that it was given where it changes nothing. A constant part that raises an error is left
// as it is, since it may never be evaluated.
namespace asofdb {

ExprPtr simplify_value(const ExprPtr& expr, const ResolveContext& context);
// Where only truth matters, so that NULL may become false.
ExprPtr simplify_predicate(const ExprPtr& expr, const ResolveContext& context);
// Also drops duplicate and implied conjuncts. A contradiction gives the one conjunct `false`.
ExprList simplify_conjuncts(const ExprList& conjuncts, const ResolveContext& context);

// The value of an expression that reads no column, unless it is volatile or raises an error.
std::optional<Value> try_evaluate(const ExprPtr& expr, const ResolveContext& context);

// Whether the predicate cannot be true when all of `columns` are NULL.
bool rejects_nulls(const ExprPtr& predicate, const ColumnSet& columns,
                   const ResolveContext& context);
// Whether the expression is NULL when all of `columns` are.
bool is_null_for_nulls(const ExprPtr& expr, const ColumnSet& columns,
                       const ResolveContext& context);

}  // namespace asofdb
