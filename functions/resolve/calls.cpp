#include <algorithm>
#include <forward_list>
#include <optional>

#include "common/types/nested/array.h"
#include "functions/expr/expr_node.h"
#include "functions/registry/function_registry.h"
#include "functions/registry/variadic.h"
#include "functions/resolve.h"
#include "functions/resolve/collation_keys.h"
#include "functions/resolve/overloads.h"

namespace asofdb {
namespace {

constexpr double default_set_rows = 100;

// The signature as a call with VARIADIC sees it.
Signature taking_array(Signature signature) {
  signature.is_variadic = false;
  ParamType& last = signature.params.back();
  if (!last.is_polymorphic()) last = last.type.array_of();
  return signature;
}

template <typename Definition>
std::pair<const Definition&, BoundCall> choose_definition(
    const FunctionRegistry::Overloads<Definition>& overloads, const CallSyntax& syntax,
    const ResolveContext& context) {
  const auto found = overloads.find(syntax.name);
  if (found == overloads.end()) throw no_such_overload(syntax);
  std::vector<const Signature*> signatures;
  std::forward_list<Signature> adapted;
  for (const Definition& definition : found->second) {
    const Signature& signature = definition.signature;
    signatures.push_back(syntax.has_variadic_array && signature.is_variadic
                             ? &adapted.emplace_front(taking_array(signature))
                             : &signature);
  }
  ChosenOverload chosen = choose_overload(signatures, syntax, context);
  return {found->second[chosen.index], std::move(chosen.call)};
}

ExprPtr resolve_scalar(const FunctionRegistry::Overloads<ScalarDefinition>& overloads,
                       const CallSyntax& syntax, const ResolveContext& context) {
  auto [definition, call] = choose_definition(overloads, syntax, context);
  auto function = std::make_shared<ScalarFunction>(definition.function);
  if (definition.bind) definition.bind(call, *function);
  if (syntax.has_variadic_array && definition.signature.is_variadic) {
    if (!has_array_form(call.args.back()->type)) {
      throw SqlError(SqlState::DatatypeMismatch, "VARIADIC argument must be an array");
    }
    spread_last_argument(*function, definition.spreads_null_array);
  }
  return make_call(std::move(function), call.result, std::move(call.args));
}

// A type's name used as a function, as in date(ts), is a cast.
ExprPtr resolve_cast_call(Type type, const ExprPtr& arg, const ResolveContext& context) {
  const bool stays_fixed = type.is(TypeId::Numeric);
  return coerce(arg, stays_fixed ? numeric_type_for(*arg) : type, Coercion::Explicit, context);
}

std::optional<CompareOp> comparison_for(std::string_view symbol) {
  if (symbol == "!=") return CompareOp::NotEqual;
  for (const CompareOp op : {CompareOp::Equal, CompareOp::NotEqual, CompareOp::Less,
                             CompareOp::LessEqual, CompareOp::Greater, CompareOp::GreaterEqual}) {
    if (compare_symbol(op) == symbol) return op;
  }
  return std::nullopt;
}

}  // namespace

FunctionKind function_kind(const FunctionRegistry& functions, std::string_view name) {
  if (functions.aggregates().contains(name) || functions.ordered_set_aggregates().contains(name)) {
    return FunctionKind::Aggregate;
  }
  if (functions.scalars().contains(name)) return FunctionKind::Scalar;
  if (can_return_rows(functions, name)) return FunctionKind::Set;
  return Type::from_name(name) ? FunctionKind::Scalar : FunctionKind::None;
}

bool can_return_rows(const FunctionRegistry& functions, std::string_view name) {
  return functions.set_functions().contains(name);
}

bool has_open_result(const FunctionRegistry& functions, std::string_view name) {
  const auto found = functions.set_functions().find(name);
  return found != functions.set_functions().end() && found->second[0].signature.has_open_result;
}

ExprPtr resolve_function(std::string_view name, ExprList args, const ResolveContext& context) {
  if (args.size() == 1 && !context.functions.scalars().contains(name)) {
    const std::optional<Type> type = Type::from_name(name);
    if (type && can_coerce(args[0]->type, *type, Coercion::Explicit)) {
      return resolve_cast_call(*type, args[0], context);
    }
  }
  return resolve_named_function(name, std::move(args), {}, context);
}

ExprPtr resolve_named_function(std::string_view name, ExprList args,
                               std::span<const std::string> names, const ResolveContext& context) {
  return resolve_scalar(context.functions.scalars(), {name, std::move(args), names}, context);
}

ExprPtr resolve_variadic_function(std::string_view name, ExprList args,
                                  const ResolveContext& context) {
  return resolve_scalar(context.functions.scalars(),
                        {.name = name, .args = std::move(args), .has_variadic_array = true},
                        context);
}

ExprPtr resolve_operator(std::string_view symbol, ExprList args, const ResolveContext& context) {
  if (const std::optional<CompareOp> op = comparison_for(symbol); op && args.size() == 2) {
    // Points have no `=` and no order, but they do have `<>`.
    const auto is_point = [](const ExprPtr& arg) { return arg->type.is(TypeId::Point); };
    if (op == CompareOp::NotEqual && std::ranges::any_of(args, is_point)) {
      return make_not(resolve_operator("~=", std::move(args), context));
    }
    return resolve_comparison(*op, args[0], args[1], context);
  }
  return resolve_scalar(context.functions.operators(),
                        {.name = symbol, .args = std::move(args), .is_operator = true}, context);
}

ResolvedAggregate resolve_aggregate(std::string_view name, ExprList args,
                                    const ResolveContext& context) {
  if (context.functions.ordered_set_aggregates().contains(name)) {
    throw SqlError(SqlState::WrongObjectType,
                   "WITHIN GROUP is required for ordered-set aggregate {}", name);
  }
  auto [definition, call] =
      choose_definition(context.functions.aggregates(), {name, std::move(args)}, context);
  if (name == "min" || name == "max") {
    if (const ExprPtr key = as_collated(call.args[0], context); key != call.args[0]) {
      return resolve_aggregate(name == "min" ? "first" : "last", {call.args[0], key}, context);
    }
  } else if (name == "first" || name == "last") {
    call.args[1] = as_collated(call.args[1], context);
  }
  AggregateFunctionPtr function = definition.bind(std::string(name), call);
  return {std::move(function), std::move(call.args)};
}

ResolvedAggregate resolve_ordered_set_aggregate(std::string_view name, ExprList direct,
                                                ExprPtr ordered, bool descending,
                                                const ResolveContext& context) {
  direct.push_back(std::move(ordered));
  if (context.functions.aggregates().contains(name)) {
    throw SqlError(SqlState::WrongObjectType,
                   "{} is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name);
  }
  auto [definition, call] = choose_definition(context.functions.ordered_set_aggregates(),
                                              {name, std::move(direct)}, context);
  AggregateFunctionPtr function = definition.bind(std::string(name), call, descending);
  return {std::move(function), std::move(call.args)};
}

ResolvedSetFunction resolve_set_function(std::string_view name, ExprList args,
                                         const ResolveContext& context,
                                         std::span<const std::string> names) {
  auto [definition, call] =
      choose_definition(context.functions.set_functions(), {name, std::move(args), names}, context);
  auto function = std::make_shared<SetFunction>();
  function->name = name;
  function->columns = {{function->name, call.result}};
  function->estimate_rows = [](std::span<const Value* const>) { return default_set_rows; };
  definition.bind(call, *function);
  return {std::move(function), std::move(call.args)};
}

}  // namespace asofdb
