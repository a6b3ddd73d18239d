#pragma once

#include <optional>
#include <span>

#include "functions/registry/function_registry.h"
#include "functions/resolve.h"

// What the files of this folder share about types.
namespace asofdb {

// Without a modifier, or a numeric's digits and scale.
Type base_type(Type type);
// PostgreSQL's typcategory and typispreferred.
char type_category(Type type);
bool is_preferred_type(Type type);

bool can_coerce(const FunctionRegistry& functions, Type from, Type to, Coercion coercion);
// Implicitly, keeping the modifier of an expression that has the type already.
ExprPtr coerce_argument(ExprPtr expr, Type to, const ResolveContext& context);

// The base type that the others would be cast to, which they may not allow. Text if all are
// unknown. Throws 42804 for types of different categories, or returns nothing without `construct`.
// It has nanoseconds if any of them does.
std::optional<Type> leading_type(std::span<const Type> types, std::string_view construct = {});

// The value of an expression that has the same one in every statement and does not fail.
std::optional<Value> try_fold(const ExprPtr& expr, const ResolveContext& context);

}  // namespace asofdb
