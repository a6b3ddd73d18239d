#include <algorithm>

#include "common/types/nested/array.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "functions/expr/truth.h"
#include "functions/expr/value_set.h"
#include "functions/resolve.h"
#include "functions/resolve/coercion.h"
#include "functions/resolve/comparison.h"
#include "functions/resolve/expr_collation.h"

namespace asofdb {
namespace {

// A quantified test is an expression over these two columns.
constexpr ColumnId left_and_element[] = {0, 1};

// = ANY is IN, and <> ALL is NOT IN.
bool is_membership(const Expr& test, bool all) {
  return test.is(ExprKind::Compare) && test.op == (all ? CompareOp::NotEqual : CompareOp::Equal);
}

// Null if the elements cannot all take the type of `left`.
ExprPtr membership_in_constants(const ExprPtr& left, const Value& array,
                                const ResolveContext& context) {
  const ArrayReader elements(array.bytes(), array_element_type(array.type()));
  if (elements.size() == 0) return nullptr;
  ExprList items;
  for (uint32_t i = 0; i < elements.size(); ++i) {
    std::optional<Value> item = narrow_constant(elements.value_at(i), left->type, context);
    if (!item) return nullptr;
    items.push_back(make_constant(*std::move(item)));
  }
  return make_in(left, std::move(items));
}

Vector membership_in_array(const Expr& test, const Vector& left, const Vector& elements,
                           const FunctionContext& context) {
  const auto operand = [&](size_t side, const Vector& values) {
    return Evaluator({test.args[side]}, std::span(left_and_element).subspan(side, 1), context)
        .evaluate({{values}, values.size()})[0];
  };
  return ValueSet(operand(1, elements)).contains(operand(0, left));
}

Vector evaluate_quantified(const ExprPtr& test, bool all, const ScalarCall& call) {
  const Vector& left = call.args[0];
  const Vector& arrays = call.args[1];
  if (is_membership(*test, all) && arrays.is_constant() && !arrays.is_null(0)) {
    if (const ArrayReader array(arrays, 0); array.size() > 0) {
      const Vector found = membership_in_array(*test, left, array.elements(), call.context);
      return all ? logical_not(found) : found;
    }
  }
  Evaluator evaluator({test}, left_and_element, call.context);
  std::vector<Truth> results(call.size, Truth::Unknown);
  std::vector<Truth> truths;
  for (uint32_t row = 0; row < call.size; ++row) {
    if (arrays.is_null(row)) continue;
    const ArrayReader array(arrays, row);
    const Batch pairs{{left.repeated(row, array.size()), array.elements()}, array.size()};
    truths.assign(array.size() + 1, all ? Truth::True : Truth::False);
    read_truths(evaluator.evaluate(pairs)[0], truths.data());
    results[row] = all ? std::ranges::min(truths) : std::ranges::max(truths);
  }
  return truths_to_vector(results.data(), call.size);
}

// The types that an operator gives to operands of unknown type.
std::pair<Type, Type> operand_types(std::string_view symbol, Type left, Type right,
                                    const ResolveContext& context) {
  Type types[] = {left, right};
  const ResolveContext probe{context.functions, context.function_context,
                             [&](uint32_t side, Type type) { types[side] = type; }};
  resolve_operator(symbol, {make_parameter(0, left), make_parameter(1, right)}, probe);
  return {types[0], types[1]};
}

}  // namespace

ExprPtr resolve_quantified(std::string_view symbol, bool all, ExprPtr left, ExprPtr array,
                           const ResolveContext& context) {
  const bool is_untyped = array->type.is(TypeId::Unknown);
  if (!is_untyped && !has_array_form(array->type)) {
    throw SqlError(SqlState::WrongObjectType, "op ANY/ALL (array) requires array on right side");
  }
  const auto [left_type, element] =
      operand_types(symbol, left->type,
                    is_untyped ? Type() : base_type(array_element_type(array->type)), context);
  if (element.is_array) throw unsupported("a multidimensional array");
  left = coerce_argument(std::move(left), left_type, context);
  if (is_untyped) array = coerce_argument(std::move(array), element.array_of(), context);

  const DerivedCollation collation = common_collation(ExprList{left, array});
  const ExprPtr test = resolve_operator(symbol,
                                        {with_collation(make_column(0, left->type), collation),
                                         with_collation(make_column(1, element), collation)},
                                        context);
  if (!test->type.is(TypeId::Bool)) {
    throw SqlError(SqlState::WrongObjectType,
                   "op ANY/ALL (array) requires operator to yield boolean");
  }
  if (is_membership(*test, all)) {
    const std::optional<Value> items = try_fold(array, context);
    if (items && !items->is_null()) {
      if (ExprPtr in = membership_in_constants(left, *items, context)) {
        return all ? make_not(std::move(in)) : in;
      }
    }
  }
  ScalarFunction function{.name = fmt::format("{} {}", symbol, all ? "ALL" : "ANY"),
                          .is_operator = true,
                          .volatility = Volatility::Stable,
                          .is_strict = false,
                          .can_fail = can_fail(*test),
                          .kernel = [test, all](const ScalarCall& call) {
                            return evaluate_quantified(test, all, call);
                          }};
  function.variant = test->function ? test->function->variant : collation_info(collation.id).name;
  return make_call(std::make_shared<const ScalarFunction>(std::move(function)), TypeId::Bool,
                   {std::move(left), std::move(array)});
}

}  // namespace asofdb
