#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/context/catalog_context.h"
#include "functions/expr/expr_analysis.h"
#include "functions/registry/function_registry.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/expression/shared_operand.h"
#include "planner/binder/query/query.h"
#include "planner/binder/query/select_list.h"
#include "planner/binder/routines.h"
#include "planner/binder/sql_notes.h"
#include "planner/parser/tree_walk.h"
#include "planner/parser/written_tables.h"
#include "planner/plan/plan_analysis.h"

// A body that is a bare select list becomes an expression, and any other a subquery.
namespace asofdb {
namespace {

Statement inlined_statement(const RoutineDefinition& routine) {
  if (std::optional<Statement> query = sole_query_of(routine)) return *std::move(query);
  throw unsupported(fmt::format("calling {} within a query", routine.name))
      .with_detail("Its body writes, or is not exactly one statement.")
      .with_hint(fmt::format("Call it alone, as in SELECT {}(...).", sql_identifier(routine.name)));
}

bool is_bare_select_list(const pg::SelectStmt& select) {
  if (!select.from_clause().empty() || !has_only_list_and_from(select)) return false;
  pg::SelectStmt copy = select;
  bool has_subquery = false;
  visit_tree(copy, [&](TreeNode& node) {
    has_subquery = has_subquery || dynamic_cast<const pg::SubLink*>(&node);
  });
  return !has_subquery;
}

ExprPtr null_result(Type type) {
  return make_constant(Value::null(type));
}

ExprPtr own_call(std::string name, Volatility volatility, ScalarKernel kernel, Type type,
                 ExprList args) {
  return make_call(
      std::make_shared<const ScalarFunction>(ScalarFunction{.name = std::move(name),
                                                            .volatility = volatility,
                                                            .is_strict = false,
                                                            .kernel = std::move(kernel)}),
      type, std::move(args));
}

// `value`, after the volatile ones among `first` have been computed. Their copies in it then share
// those results.
ExprPtr after_computing(ExprList first, ExprPtr value) {
  std::erase_if(first, [](const ExprPtr& expr) { return !is_volatile(*expr); });
  if (first.empty()) return value;
  const auto always = [](const ScalarCall& call) {
    return Vector::constant(Value::boolean(true), call.size);
  };
  ExprPtr test =
      own_call("arguments", Volatility::Immutable, always, TypeId::Bool, std::move(first));
  return make_case({std::move(test), value, null_result(value->type)});
}

bool is_null_with(const Expr& expr, const Expr& arg) {
  if (same_expr(expr, arg)) return true;
  const bool passes_nulls = expr.function
                                ? expr.function->is_strict
                                : expr.is(ExprKind::Not) || (expr.is(ExprKind::Compare) &&
                                                             expr.op != CompareOp::Distinct &&
                                                             expr.op != CompareOp::NotDistinct);
  return passes_nulls && std::ranges::any_of(expr.args, [&](const ExprPtr& operand) {
           return is_null_with(*operand, arg);
         });
}

// What STRICT asks of the arguments, except for those that make `value` NULL anyway.
ExprList strictness_tests(const RoutineCall& call, const Expr* value = nullptr) {
  ExprList tests;
  if (!call.routine->is_strict) return tests;
  for (const ExprPtr& arg : call.args) {
    if (arg->is(ExprKind::Constant) && !arg->value.is_null()) continue;
    if (!value || !is_null_with(*value, *arg)) tests.push_back(make_is_not_null(arg));
  }
  return tests;
}

// What a function of no result computes still has its effects.
ExprPtr value_of_row(Binding& binding, const RoutineCall& call, const RecordShape& columns,
                     ExprList values) {
  if (call.result.is(TypeId::Void))
    return after_computing(std::move(values), null_result(call.result));
  return result_value(binding, call, columns, std::move(values));
}

// Whether it can run where there is no session: in an index, say.
bool needs_only_settings(const Expr& call) {
  const auto needs_catalog = [](Type type) {
    return type.id == TypeId::Enum || (type.id >= TypeId::RegClass && type.id <= TypeId::RegRole);
  };
  const FunctionRegistry& plain = builtin_functions();
  return !call.args.empty() && !needs_catalog(call.type) &&
         std::ranges::none_of(call.args, needs_catalog, &Expr::type) &&
         (call.is(ExprKind::Cast) || call.function->is_operator ||
          plain.scalars().contains(call.function->name));
}

// For a function that is declared IMMUTABLE: treats its body's stable calls, such as concat, so
// too.
ExprPtr as_immutable(const ExprPtr& expr, const ExprList& arguments) {
  if (expr->args.empty() || std::ranges::count(arguments, expr) > 0) return expr;
  auto copy = std::make_shared<Expr>(*expr);
  for (ExprPtr& arg : copy->args) arg = as_immutable(arg, arguments);
  if (expr->function && expr->function->volatility == Volatility::Stable &&
      needs_only_settings(*expr)) {
    auto function = std::make_shared<ScalarFunction>(*expr->function);
    function->volatility = Volatility::Immutable;
    function->variant += " declared immutable";
    copy->function = std::move(function);
  }
  return copy;
}

// Null if the select list has an aggregate, a window function or a set-returning one.
ExprPtr inline_expression(QueryScope& scope, RoutineCall call, const Statement& statement,
                          const RecordShape& columns) {
  Binding& binding = scope.binding;
  for (ExprPtr& arg : call.args) arg = reusable_in_place(scope, arg);
  QueryScope body(binding, nullptr);
  body.clause = {scope.clause.name,     true, true, true, scope.clause.subqueries,
                 scope.clause.has_input};
  body.guards = scope.guards;
  ExprPtr is_called = make_and(strictness_tests(call));
  if (call.routine->is_strict) body.guards.push_back({&is_called, BranchGuard::Kind::IsTrue});
  const Override for_rows(binding.is_within_rows, binding.is_within_rows || !scope.ranges.empty());
  ExprPtr value;
  bind_in_routine(binding, call, statement, [&] {
    ExprList values;
    for (const SelectTarget& item :
         bind_targets(body, statement.tree().select_stmt().target_list())) {
      values.push_back(item.expr);
    }
    if (body.aggregate_calls.count + body.window_calls.count + body.set_calls.count > 0) return;
    value = value_of_row(binding, call, columns, std::move(values));
  });
  if (!value) return nullptr;
  const RecordShape* shape = binding.shape_of(*value);
  if (call.routine->volatility == Volatility::Immutable && !scope.clause.subqueries) {
    value = as_immutable(value, call.args);
  }
  if (ExprList tests = strictness_tests(call, value.get()); !tests.empty()) {
    value = make_case({make_and(std::move(tests)), value, null_result(value->type)});
  }
  // As in PostgreSQL, an argument that the body never reads is not computed.
  std::erase_if(call.args, [&](const ExprPtr& arg) {
    return !any_part(*value, [&](const Expr& part) { return same_expr(part, *arg); });
  });
  value = after_computing(call.args, value);
  if (shape) binding.set_shape(value, RecordShape(*shape));
  return value;
}

void replace_columns(Binding& binding, BoundQuery& query, const ExprList& values,
                     const RecordShape& names) {
  std::vector<Assignment> assignments;
  query.columns.clear();
  for (size_t i = 0; i < values.size(); ++i) {
    const ColumnId id = binding.add_column_for(values[i], names[i].name);
    binding.set_origin(id, {});
    assignments.push_back({id, values[i]});
    query.columns.push_back({id, names[i].name});
  }
  ColumnSet sorted_by;
  for (const SortKey& key : query.order) add_columns_of(*key.expr, sorted_by);
  auto project = make_project(std::move(query.plan), std::move(assignments));
  pass_on(*project->as<Project>(), {sorted_by.begin(), sorted_by.end()}, binding.columns);
  query.plan = std::move(project);
}

bool yields_one_row_at_most(const PlanNode& node) {
  if (const auto* limit = node.as<Limit>()) {
    return limit->tie_keys.empty() && limit->count && limit->count->is(ExprKind::Constant) &&
           !limit->count->value.is_null() && limit->count->value.as_integer() <= 1;
  }
  if (const auto* aggregate = node.as<Aggregate>()) {
    return aggregate->keys.empty() && aggregate->grouping_sets.empty();
  }
  if (const auto* join = node.as<Join>()) {
    return (join->type == JoinType::Single || join->type == JoinType::Mark) &&
           yields_one_row_at_most(*node.inputs[0]);
  }
  return is_one_row(node) ||
         (node.kind == PlanKind::Project && yields_one_row_at_most(node.input()));
}

void keep_first_row(PlanPtr& plan) {
  if (plan->kind == PlanKind::WithCte) return keep_first_row(plan->inputs[1]);
  if (yields_one_row_at_most(*plan)) return;
  auto limit = make_node<Limit>(std::move(plan));
  limit->count = make_constant(Value::int8(1));
  plan = std::move(limit);
}

// The body, whose arguments are free in it. `finish` makes the result's columns of its own.
BoundQuery inline_query(Binding& binding, const RoutineCall& call, const Statement& statement,
                        const std::function<void(BoundQuery&, ExprList)>& finish) {
  const RoutineDefinition& routine = *call.routine;
  const bool needs_barrier =
      routine.is_security_definer &&
      !has_rights_of(binding.catalog().catalog(), binding.catalog().role(), routine.owner);
  // Hide the caller's deferred nodes, such as subqueries in arguments: they belong in its own plan.
  const Override own_nodes(binding.deferred, {});
  BoundQuery query;
  bind_in_routine(binding, call, statement, [&] {
    query = bind_query(binding, nullptr, statement.tree().select_stmt(), {.keeps_untyped = true});
    if (!routine.returns_set) keep_first_row(query.plan);
    if (needs_barrier) query.plan = make_barrier(std::move(query.plan), binding.columns);
    ExprList values;
    for (const QueryColumn& column : query.columns) values.push_back(value_of(binding, column));
    finish(query, std::move(values));
  });
  return query;
}

BoundQuery inline_values(Binding& binding, const RoutineCall& call, const Statement& statement,
                         const RecordShape& columns) {
  return inline_query(binding, call, statement, [&](BoundQuery& query, ExprList values) {
    replace_columns(binding, query, {value_of_row(binding, call, columns, std::move(values))},
                    {{call.routine->name}});
  });
}

// A subquery may read its arguments for any number of its own rows.
RoutineCall with_fixed_arguments(QueryScope& scope, RoutineCall call) {
  if (!scope.clause.subqueries) {
    throw unsupported(fmt::format("a function that runs a query, such as {}, in {}",
                                  call.routine->name, scope.clause.name));
  }
  for (ExprPtr& arg : call.args) {
    arg = reusable(scope, arg);
    if (!is_volatile(*arg)) continue;
    throw unsupported(
        fmt::format("a volatile argument of {} in {}", call.routine->name, scope.clause.name));
  }
  return call;
}

ExprPtr defer_body(QueryScope& scope, const RoutineCall& call, PlanPtr plan, ColumnId result) {
  Binding& binding = scope.binding;
  // A subquery that reads nothing of the row runs only once.
  if ((binding.is_within_rows || !scope.ranges.empty()) && is_volatile_plan(*plan) &&
      call.routine->volatility == Volatility::Volatile && free_columns(*plan).empty()) {
    throw unsupported(
        fmt::format("running the volatile query of {} again for each row", call.routine->name))
        .with_hint("Let the query read a column that is passed as an argument.");
  }
  defer_subquery(scope, make_join(JoinType::Single, nullptr, std::move(plan), {}), {result});
  DeferredNode& deferred = *binding.deferred.at(result);
  std::ranges::move(strictness_tests(call),
                    std::back_inserter(deferred.node->as<Join>()->conjuncts));
  deferred.arguments = call.args;
  return binding.columns.ref(result);
}

// In a select list the rows are gathered and then unnested, and so keep step with other sets.
ExprPtr inline_set(QueryScope& scope, const RoutineCall& call, BoundQuery query) {
  Binding& binding = scope.binding;
  if (!scope.clause.set_functions) {
    throw SqlError(SqlState::FeatureNotSupported, "set-returning functions are not allowed in {}",
                   scope.clause.name);
  }
  const ExprPtr value = binding.columns.ref(query.columns[0].id);
  const RecordShape* shape = binding.shape_of(*value);
  ResolvedAggregate collect =
      resolve_aggregate("array_agg", {make_record({value}, {"value"})}, binding.resolve);
  const ColumnId array = binding.columns.add(collect.function->result_type(), "array");
  auto aggregate = make_node<Aggregate>(std::move(query.plan));
  aggregate->calls.push_back({.column = array,
                              .function = collect.function,
                              .args = std::move(collect.args),
                              .order = std::move(query.order)});
  const ExprPtr rows = defer_body(scope, call, std::move(aggregate), array);
  auto expand = make_node<ExpandSets>(PlanPtr());
  expand->calls.push_back(make_set_call(binding, "unnest", {ExprList{rows}}));
  const ColumnId row = expand->calls[0].columns[0];
  binding.defer(std::move(expand), {row});
  scope.set_calls.add(no_offset);
  ExprPtr result = make_record_field(binding.columns.ref(row), 0, value->type);
  if (shape) binding.set_shape(result, RecordShape(*shape));
  return result;
}

ExprPtr inline_value(QueryScope& scope, const RoutineCall& written, const RecordShape& columns) {
  const Statement statement = inlined_statement(*written.routine);
  if (!written.routine->returns_set && is_bare_select_list(statement.tree().select_stmt())) {
    if (ExprPtr value = inline_expression(scope, written, statement, columns)) return value;
  }
  const RoutineCall call = with_fixed_arguments(scope, written);
  BoundQuery query = inline_values(scope.binding, call, statement, columns);
  if (call.routine->returns_set) return inline_set(scope, call, std::move(query));
  return defer_body(scope, call, std::move(query.plan), query.columns[0].id);
}

// A view may be created before what the string body of its function names, as in a restore.
bool may_await_names(const Binding& binding, const RoutineCall& call, const SqlError& error) {
  const SqlState state = error.state();
  return (binding.notes || binding.only_checks) && call.routine->form == BodyForm::String &&
         (state == SqlState::UndefinedTable || state == SqlState::UndefinedFunction ||
          state == SqlState::UndefinedObject || state == SqlState::UndefinedColumn ||
          state == SqlState::InvalidSchemaName);
}

// It has the call's type, and fails as the body did.
ExprPtr stand_in(Binding& binding, const RoutineCall& call, const RecordShape& columns,
                 const SqlError& error) {
  const auto fail = [error](const ScalarCall&) -> Vector { throw SqlError(error); };
  ExprPtr value =
      own_call(call.routine->name, call.routine->volatility, fail, call.result, call.args);
  if (!columns.empty()) binding.set_shape(value, columns);
  return value;
}

ExprPtr value_or_stand_in(QueryScope& scope, const RoutineCall& call, const RecordShape& columns) {
  try {
    return inline_value(scope, call, columns);
  } catch (const SqlError& error) {
    // No stand-in in a check or a generated column, where it would reject every row that is
    // restored.
    const bool may_wait =
        scope.clause.subqueries || scope.clause.name == clause::default_value.name;
    if (!may_wait || !may_await_names(scope.binding, call, error)) throw;
    return stand_in(scope.binding, call, columns, error);
  }
}

// One row, of the value or of its fields.
BoundQuery row_of_value(Binding& binding, const ExprPtr& value, const RecordShape& names,
                        bool is_row) {
  BoundQuery query{attach_deferred(binding, make_one_row(), {value})};
  replace_columns(binding, query, {value}, names);
  if (!is_row) return query;
  const ExprPtr record = binding.columns.ref(query.columns[0].id);
  ExprList fields;
  for (const NamedType& field : *binding.shape_of(*value)) {
    fields.push_back(make_record_field(record, fields.size(), field.type));
  }
  replace_columns(binding, query, fields, names);
  return query;
}

BoundQuery inline_rows(QueryScope& scope, const RoutineCall& written, const RecordShape& columns,
                       const RecordShape& names) {
  Binding& binding = scope.binding;
  const RoutineCall call = with_fixed_arguments(scope, written);
  const Statement statement = inlined_statement(*call.routine);
  BoundQuery query = inline_query(binding, call, statement, [&](BoundQuery& rows, ExprList values) {
    replace_columns(binding, rows, convert_result(binding, call, columns, std::move(values)),
                    names);
  });
  query.plan = make_filter(std::move(query.plan), strictness_tests(call));
  if (needed_deferred(binding, call.args).empty()) return query;
  auto join = make_join(JoinType::Inner, attach_deferred(binding, make_one_row(), call.args),
                        std::move(query.plan), {});
  join->is_dependent = true;
  query.plan = make_sort(std::move(join), query.order);
  return query;
}

}  // namespace

ExprPtr bind_routine_value(QueryScope& scope, const RoutineCall& call) {
  Binding& binding = scope.binding;
  ExprPtr value =
      value_or_stand_in(scope, call, result_columns(binding.catalog().catalog(), *call.routine));
  // An index stores results, so it depends on every inlined routine, even via a string body.
  if (binding.notes && scope.clause.name.starts_with("index")) {
    for (const Oid oid : binding.inlined_routines) binding.notes->other_columns.push_back({oid});
  }
  return value;
}

RoutineRows bind_routine_rows(QueryScope& scope, const RoutineCall& call, RecordShape defined) {
  Binding& binding = scope.binding;
  RecordShape columns = result_columns(binding.catalog().catalog(), *call.routine);
  const bool is_bare_record = call.result.is(TypeId::Record) && columns.empty();
  if (is_bare_record == defined.empty()) {
    throw SqlError(SqlState::SyntaxError,
                   "a column definition list is {} for functions returning \"record\"",
                   is_bare_record ? "required" : "only allowed");
  }
  if (is_bare_record) columns = std::move(defined);
  const bool is_row = !columns.empty();
  RecordShape names = columns;
  if (!is_row) {
    const std::vector<const RoutineParameter*> outputs = call.routine->outputs();
    const bool is_named = !outputs.empty() && !outputs[0]->name.empty();
    names = {{is_named ? outputs[0]->name : call.routine->name}};
  }
  if (!call.routine->returns_set) {
    return {row_of_value(binding, value_or_stand_in(scope, call, columns), names, is_row), is_row};
  }
  try {
    return {inline_rows(scope, call, columns, names), is_row};
  } catch (const SqlError& error) {
    if (!may_await_names(binding, call, error)) throw;
    return {row_of_value(binding, stand_in(binding, call, columns, error), names, is_row), is_row};
  }
}

}  // namespace asofdb
