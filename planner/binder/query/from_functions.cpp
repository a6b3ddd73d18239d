#include <algorithm>

#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/from.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

const pg::Node& function_of(const pg::Node& entry) {
  return entry.list().items(0);
}

FunctionKind kind_in_from(const Binding& binding, const pg::Node& function) {
  if (!function.has_func_call()) return FunctionKind::Scalar;
  try {
    return function_kind(binding.context.functions, function_name(binding, function.func_call()));
  } catch (const SqlError& error) {
    throw error.at(start_of(function));
  }
}

// read_csv and its like. Nothing if the name is not that of one.
std::optional<BoundQuery> bind_table_function(QueryScope& scope, const pg::FuncCall& call,
                                              const std::string& alias) {
  Binding& binding = scope.binding;
  if (!binding.context.table_functions) return std::nullopt;
  const std::string name(function_name(binding, call));
  std::vector<TableFunctionArgument> args;
  for (const pg::Node& arg : call.args()) {
    const pg::NamedArgExpr& named = arg.named_arg_expr();
    const ExprPtr value =
        with_known_type(binding, bind_expr(scope, arg.has_named_arg_expr() ? named.arg() : arg));
    if (any_part(*value, [](const Expr& part) {
          return part.is(ExprKind::Column) || part.is(ExprKind::Parameter);
        })) {
      throw SqlError(SqlState::UndefinedFunction,
                     "function {} does not exist for arguments that are not constants", name);
    }
    args.push_back({named.name(), evaluate_constant(value, binding.context.function_context)});
  }
  std::shared_ptr<const TableFunction> function = binding.context.table_functions(name, args);
  if (!function) return std::nullopt;
  require_plain_call(call, name);
  binding.is_momentary = true;
  return scan_function(binding, std::move(function), name, alias);
}

BoundQuery bind_scalar_in_from(QueryScope& scope, const pg::Node& function,
                               const std::string& name) {
  Binding& binding = scope.binding;
  const ExprPtr value = with_known_type(binding, bind_expr(scope, function));
  const ColumnId id = binding.add_column_for(value, name);
  return {make_project(attach_deferred(binding, make_one_row(), {value}), {{id, value}}),
          {{id, name}}};
}

// unnest(a, b) stands for unnest(a), unnest(b).
void add_set_calls(QueryScope& scope, const pg::FuncCall& call, std::vector<SetCall>& calls) {
  try {
    const std::string_view name = function_name(scope.binding, call);
    require_plain_call(call, name);
    if (call.func_variadic()) throw unsupported("VARIADIC in a function call");
    const ExprList args = bind_exprs(scope, call.args());
    if (name != "unnest" || args.size() < 2) {
      calls.push_back(make_set_call(scope.binding, name, args));
      return;
    }
    for (const ExprPtr& array : args) calls.push_back(make_set_call(scope.binding, name, {array}));
  } catch (const SqlError& error) {
    throw error.at(call.location());
  }
}

BoundQuery bind_sets_in_from(QueryScope& scope, const pg::RangeFunction& item) {
  Binding& binding = scope.binding;
  std::vector<SetCall> calls;
  for (const pg::Node& entry : item.functions()) {
    if (kind_in_from(binding, function_of(entry)) != FunctionKind::Set) {
      bind_expr(scope, function_of(entry));
      throw unsupported("ROWS FROM with a function that returns no set")
          .at(start_of(function_of(entry)));
    }
    add_set_calls(scope, function_of(entry).func_call(), calls);
  }
  BoundQuery query;
  ExprList args;
  for (const SetCall& call : calls) {
    args.insert(args.end(), call.args.begin(), call.args.end());
    for (const ColumnId id : call.columns) query.columns.push_back({id, binding.columns[id].name});
  }
  auto expand = make_node<ExpandSets>(attach_deferred(binding, make_one_row(), args));
  expand->calls = std::move(calls);
  query.plan = std::move(expand);
  return query;
}

void add_ordinality(Binding& binding, BoundQuery& query) {
  const ColumnId id = binding.columns.add(TypeId::Int8, "ordinality");
  query.columns.push_back({id, "ordinality"});
  if (auto* expand = query.plan->as<ExpandSets>()) {
    expand->ordinality = id;
  } else if (auto* project = query.plan->as<Project>()) {
    project->assignments.push_back({id, make_constant(Value::int8(1))});
  } else {
    throw unsupported("WITH ORDINALITY for a table function")
        .with_hint("Use row_number() OVER ().");
  }
}

BoundQuery bind_function_rows(QueryScope& scope, const pg::RangeFunction& item,
                              const std::string& name, const std::string& alias) {
  const pg::Node& first = function_of(item.functions(0));
  const FunctionKind kind = kind_in_from(scope.binding, first);
  if (kind == FunctionKind::Set || item.functions_size() > 1) return bind_sets_in_from(scope, item);
  try {
    if (kind == FunctionKind::None) {
      if (auto rows = bind_table_function(scope, first.func_call(), alias)) return std::move(*rows);
    }
  } catch (const SqlError& error) {
    throw error.at(start_of(first));
  }
  return bind_scalar_in_from(scope, first, name);
}

}  // namespace

FromItem bind_from_function(QueryScope& scope, const pg::RangeFunction& item) {
  const auto has_definitions = [](const pg::Node& entry) {
    return entry.list().items(1).has_list();
  };
  const pg::Node& first = function_of(item.functions(0));
  if (!item.coldeflist().empty() || std::ranges::any_of(item.functions(), has_definitions)) {
    throw unsupported("a column definition list for a function").at(start_of(first));
  }
  const Override in_clause(scope.clause, clause::from_function);
  const std::string name = implied_column_name(first, scope.subquery_names);
  const std::string& alias = item.has_alias() ? item.alias().aliasname() : name;
  BoundQuery rows = bind_function_rows(scope, item, name, alias);
  const bool is_scalar = rows.columns.size() == 1 && rows.plan->kind != PlanKind::FunctionScan;
  // A result with no name of its own takes the alias.
  if (is_scalar && rows.columns[0].name == name) rows.columns[0].name = alias;
  if (item.ordinality()) add_ordinality(scope.binding, rows);
  FromRange& range = add_range(scope, name, rows.columns);
  range.is_scalar = is_scalar && !item.ordinality();
  apply_alias(range, item.alias());
  return {std::move(rows.plan), &range, {{&range}}};
}

}  // namespace asofdb
