#pragma once

#include "planner/simplify/simplify.h"

// The steps of simplify.h for one node whose arguments are already simple. Each returns the node
// itself if it has nothing to improve.
namespace asofdb {

enum class ExprUse : uint8_t { Value, Predicate };

ExprPtr simplify_comparison(const ExprPtr& compare, ExprUse use, const ResolveContext& context);
ExprPtr simplify_in_list(const ExprPtr& in, const ResolveContext& context);
ExprPtr simplify_and(const ExprPtr& conjunction, ExprUse use);
ExprPtr simplify_or(const ExprPtr& disjunction, ExprUse use);
// NOT `operand` with the negation moved inwards, or a null pointer if it cannot move.
ExprPtr push_negation(const Expr& operand);

}  // namespace asofdb
