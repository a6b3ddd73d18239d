#pragma once

#include <span>
#include <string_view>

#include "functions/aggregate_function.h"
#include "functions/expr/expr.h"
#include "functions/set_function.h"

// PostgreSQL's rules for choosing functions, operators and casts. Each of these returns operands
// with explicit casts, and throws PostgreSQL's error, with no offset, where nothing fits.
namespace asofdb {

class Collator;
class FunctionRegistry;

// Every function of this layer. Higher layers copy it and add their own.
const FunctionRegistry& builtin_functions();

struct ResolveContext {
  const FunctionRegistry& functions;
  // A constant of unknown type is read as soon as its type is known, with these settings.
  const FunctionContext& function_context;
  // Told the type that a parameter of unknown type turns out to have.
  std::function<void(uint32_t number, Type type)> infer_parameter;
  // If set, reads the constants of unknown type that turn out to be dates, times, intervals
  // or labels of enums, whose text may not always mean what it means now.
  std::function<Value(const Expr& literal, Type type)> read_unstable_literal;
  // False where the result must hold for later statements too.
  bool folds_stable_calls = true;
  // For a call of a function with an open result. Null if they are not known.
  const std::vector<NamedType>* result_columns = nullptr;
  // True only while binding. Afterwards, whatever is ordered is ordered by its bytes.
  bool heeds_collations = false;
  // The database's. Null if it orders text by code point.
  const Collator* default_collator = nullptr;
};

enum class Coercion : uint8_t { Implicit, Assignment, Explicit };

bool can_coerce(Type from, Type to, Coercion coercion);
// To exactly `to`, including a numeric's digits and scale. Applies its modifier, if it has one.
ExprPtr coerce(ExprPtr expr, Type to, Coercion coercion, const ResolveContext& context);
// The numeric that holds every value of an integer or numeric expression, fixed where it can be.
// Plain numeric for any other expression.
Type numeric_type_for(const Expr& expr);
// `type`, in nanoseconds if it is a plain interval and `expr` a literal that names that unit.
Type type_for_literal(const Expr& expr, Type type);
// The type for the branches of `construct` ("CASE", "UNION", ...). Text if all are unknown.
// Numerics stay fixed only if every branch that is not a NULL constant has the same scale.
Type common_type(std::span<const ExprPtr> exprs, std::string_view construct);

enum class FunctionKind : uint8_t { None, Scalar, Aggregate, Set };
FunctionKind function_kind(const FunctionRegistry& functions, std::string_view name);
// Whether it has a set form, as FROM prefers, though it may be scalar too.
bool can_return_rows(const FunctionRegistry& functions, std::string_view name);
// Whether it returns records whose columns each call supplies, as json_to_record does.
bool has_open_result(const FunctionRegistry& functions, std::string_view name);

ExprPtr resolve_function(std::string_view name, ExprList args, const ResolveContext& context);
// The last names.size() arguments are passed by those names.
ExprPtr resolve_named_function(std::string_view name, ExprList args,
                               std::span<const std::string> names, const ResolveContext& context);
// The last argument was marked VARIADIC.
ExprPtr resolve_variadic_function(std::string_view name, ExprList args,
                                  const ResolveContext& context);
// One operand for a prefix operator. The comparison operators give ExprKind::Compare.
ExprPtr resolve_operator(std::string_view symbol, ExprList args, const ResolveContext& context);
ExprPtr resolve_comparison(CompareOp op, ExprPtr left, ExprPtr right,
                           const ResolveContext& context);

struct ResolvedAggregate {
  AggregateFunctionPtr function;
  ExprList args;
};
// count(*) has no arguments.
ResolvedAggregate resolve_aggregate(std::string_view name, ExprList args,
                                    const ResolveContext& context);
// name(direct) WITHIN GROUP (ORDER BY ordered). It orders its own input.
ResolvedAggregate resolve_ordered_set_aggregate(std::string_view name, ExprList direct,
                                                ExprPtr ordered, bool descending,
                                                const ResolveContext& context);

struct ResolvedSetFunction {
  SetFunctionPtr function;
  ExprList args;
};
ResolvedSetFunction resolve_set_function(std::string_view name, ExprList args,
                                         const ResolveContext& context,
                                         std::span<const std::string> names = {});

// Syntax that is no function call.
// ARRAY[...], with elements that already have the type `element`.
ExprPtr make_array(Type element, ExprList elements);
// ROW(...), or a whole-row reference, whose field names show in JSON.
ExprPtr make_record(ExprList fields, std::vector<std::string> names);
ExprPtr make_record_field(ExprPtr record, uint32_t index, Type type);
// container[index], and container[lower:upper] where a bound left out is a null pointer.
ExprPtr resolve_subscript(ExprPtr container, ExprPtr index, const ResolveContext& context);
ExprPtr resolve_slice(ExprPtr array, ExprPtr lower, ExprPtr upper, const ResolveContext& context);
// left `symbol` ANY (array), or ALL.
ExprPtr resolve_quantified(std::string_view symbol, bool all, ExprPtr left, ExprPtr array,
                           const ResolveContext& context);
ExprPtr resolve_greatest_or_least(bool greatest, ExprList args, const ResolveContext& context);

}  // namespace asofdb
