#pragma once

#include <span>

#include "functions/expr/expr.h"

// PostgreSQL's rules for the collation of an expression. Only binding heeds it: a function that
// depends on one has it fixed when the call is resolved.
namespace asofdb {

struct BoundCall;

// Strength::None for a type that has no collation. These throw 42P21 where two COLLATE clauses
// disagree.
DerivedCollation collation_of(const Expr& expr);
DerivedCollation common_collation(std::span<const ExprPtr> exprs);
// That of a query's column that is made from these values. Outside the query, COLLATE counts as
// implicit.
DerivedCollation column_collation(Type type, std::span<const ExprPtr> values);

// Throws 42P22 for a conflict.
void require_determinate(DerivedCollation collation);

// The same expression, unless its type has no collation.
ExprPtr with_collation(ExprPtr expr, DerivedCollation collation);

// A kernel that runs `kernel` with the Ctype of the arguments' collation in its context. Throws
// 42P22 if they have conflicting ones.
ScalarKernel collated_kernel(const BoundCall& call, ScalarKernel kernel);
// The BindHook of a function that reads FunctionContext::ctype.
void use_collation(BoundCall& call, ScalarFunction& function);

}  // namespace asofdb
