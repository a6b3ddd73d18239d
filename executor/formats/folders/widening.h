#pragma once

#include <optional>

#include "functions/expr/expr.h"
#include "functions/function_context.h"

// For a column whose type differs between files. Unlike UNION's rules, these lose no digit.
namespace asofdb {

// The narrowest type that holds the values of both, if there is one. Unknown gives way to any.
std::optional<Type> widened_type(Type a, Type b);
// To a type that the above has given for the expression's own.
ExprPtr widen(ExprPtr expr, Type to, const FunctionContext& functions);

}  // namespace asofdb
