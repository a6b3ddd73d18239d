#include "planner/rules/windows/grouped_windows.h"

#include <algorithm>
#include <initializer_list>

#include "functions/aggregates/constant_results.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

bool is_named(const AggregateCall& call, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, call.function->name()) > 0;
}

// Its result for copies of one value is that value.
bool is_idempotent(const AggregateCall& call) {
  return call.args.size() == 1 && is_named(call, {"min", "max", "any_value", "bool_and", "every",
                                                  "bool_or", "bit_and", "bit_or"});
}

bool picks_row(const AggregateCall& call) {
  return is_named(call, {"first", "last"});
}

}  // namespace

bool GroupedWindows::needs_no_window(const AggregateCall& call) const {
  return is_idempotent(call) && !call.filter && call.order.empty() &&
         !columns_of(*call.args[0]).intersects(joins_.right_columns());
}

ExprPtr GroupedWindows::of_one_row(const AggregateCall& call) {
  return needs_no_window(call) ? call.args[0] : of_window(call);
}

// Takes the left row out of the arguments, where it cannot matter there.
ExprPtr GroupedWindows::of_window(AggregateCall call) {
  const auto is_of_left_row = [&](const ExprPtr& arg) {
    const ColumnSet read = columns_of(*arg);
    return !read.empty() && !read.intersects(joins_.right_columns());
  };
  if (picks_row(call)) {
    std::replace_if(call.args.begin() + 2, call.args.end(), is_of_left_row,
                    make_constant(Value::int8(0)));
  } else if (is_named(call, {"count"}) && call.args.size() == 1 && is_of_left_row(call.args[0]) &&
             !call.distinct && !call.filter) {
    call.filter = make_is_not_null(call.args[0]);
    call.args.clear();
  }
  const ExprPtr result = joins_.add(call);
  return result && pads_ ? with_padding(call, result) : result;
}

ExprPtr GroupedWindows::with_padding(const AggregateCall& call, const ExprPtr& result) {
  Substitution nulls;
  for (const ColumnId id : joins_.right_columns()) {
    nulls[id] = make_constant(Value::null(context_.columns[id].type));
  }
  const ResolveContext& resolve = context_.resolve;
  const ExprPtr passes =
      call.filter ? simplify_predicate(substitute(call.filter, nulls), resolve) : make_bool(true);
  if (is_never_true(*passes)) return result;
  std::vector<Value> args;
  for (const ExprPtr& arg : call.args) {
    const auto value = try_evaluate(simplify_value(substitute(arg, nulls), resolve), resolve);
    if (!value) return nullptr;
    args.push_back(*value);
  }
  const FunctionContext& functions = resolve.function_context;
  const ExprPtr padded = make_constant(result_for_one_row(*call.function, args, functions));
  if (same_expr(*padded, *make_constant(result_for_no_rows(*call.function, functions)))) {
    return result;
  }
  const ExprPtr if_empty = call.filter ? make_case({passes, padded, result}) : padded;
  return make_case({joins_.has_rows(), result, if_empty});
}

AggregateCall GroupedWindows::call_like(const AggregateCall& model, std::string_view name,
                                        ExprList args) const {
  ResolvedAggregate resolved = resolve_aggregate(name, std::move(args), context_.resolve);
  AggregateCall call = model;
  call.function = std::move(resolved.function);
  call.args = std::move(resolved.args);
  return call;
}

ExprPtr GroupedWindows::combine(AggregateCall call) {
  if (std::ranges::count(call.args, nullptr) > 0) return nullptr;
  call.column = context_.columns.add(call.function->result_type(), call.function->name());
  return context_.columns.ref(combining_.emplace_back(std::move(call)).column);
}

// The sum of the call's results for a group's left rows.
ExprPtr GroupedWindows::total_of(const AggregateCall& call) {
  const ExprPtr result = of_window(call);
  return result ? combine(call_like({}, "sum", {result})) : nullptr;
}

ExprPtr GroupedWindows::of_many_rows(const AggregateCall& call) {
  if (needs_no_window(call)) return combine(call);
  if (!call.order.empty()) return nullptr;
  if (is_idempotent(call) || is_named(call, {"bit_xor"})) {
    return combine({.function = call.function, .args = {of_window(call)}});
  }
  if (picks_row(call)) return combine_picked_rows(call);
  if (is_named(call, {"avg"})) return combine_averages(call);
  if (is_named(call, {"sum"})) return total_of(call);
  const ExprPtr count = is_named(call, {"count", "regr_count"}) ? total_of(call) : nullptr;
  if (!count) return nullptr;
  return make_coalesce({coerce(count, TypeId::Int8, Coercion::Explicit, context_.resolve),
                        make_constant(Value::int8(0))});
}

ExprPtr GroupedWindows::combine_averages(const AggregateCall& call) {
  const ResolveContext& resolve = context_.resolve;
  const Type type = call.function->result_type();
  ExprPtr arg = call.args[0];
  if (type.is_float()) arg = coerce(arg, type, Coercion::Explicit, resolve);
  const ExprPtr sum = total_of(call_like(call, "sum", {arg}));
  const ExprPtr count = total_of(call_like(call, "count", {arg}));
  if (!sum || !count) return nullptr;
  const Type divisor = type.is(TypeId::Numeric) ? type : TypeId::Float8;
  return resolve_operator("/", {sum, coerce(count, divisor, Coercion::Explicit, resolve)}, resolve);
}

// Each window gives all the arguments of the row that it picks, and the call chooses among those.
ExprPtr GroupedWindows::combine_picked_rows(const AggregateCall& call) {
  const size_t tie_breakers = call.args.size() - 2;
  AggregateCall combined{.function = call.function, .args = call.args};
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (i >= 2 && !columns_of(*call.args[i]).intersects(joins_.right_columns())) continue;
    AggregateCall part = call_like(call, call.function->name(), {call.args[i], call.args[1]});
    if (tie_breakers > 0) part.function = part.function->with_tie_breakers(tie_breakers);
    part.args.insert(part.args.end(), call.args.begin() + 2, call.args.end());
    combined.args[i] = of_window(std::move(part));
  }
  return combine(std::move(combined));
}

}  // namespace asofdb
