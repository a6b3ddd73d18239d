#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/routines.h"

namespace asofdb {
namespace {

// CALL f(...), SELECT f(...) or SELECT * FROM f(...).
const pg::FuncCall* leading_call(const pg::Node& tree) {
  if (tree.has_call_stmt()) return &tree.call_stmt().funccall();
  const pg::SelectStmt& select = tree.select_stmt();
  if (select.target_list_size() != 1 || select.from_clause_size() > 1 ||
      !has_only_list_and_from(select))
    return nullptr;
  const pg::Node* call = &select.target_list(0).res_target().val();
  if (!select.from_clause().empty()) {
    const pg::RangeFunction& item = select.from_clause(0).range_function();
    if (!call->has_column_ref() || !is_star(*call) || item.functions_size() != 1 ||
        item.ordinality() || !item.coldeflist().empty() || !item.alias().colnames().empty()) {
      return nullptr;
    }
    call = &item.functions(0).list().items(0);
  }
  return call->has_func_call() ? &call->func_call() : nullptr;
}

// Empty if the statement gives none.
const std::string& result_alias(const pg::SelectStmt& select) {
  return select.from_clause().empty() ? select.target_list(0).res_target().name()
                                      : select.from_clause(0).range_function().alias().aliasname();
}

RecordShape invocation_columns(const Catalog& catalog, const RoutineInvocation& invocation,
                               const pg::Node& tree) {
  const RoutineDefinition& routine = *invocation.routine;
  if (invocation.spreads_row) {
    RecordShape columns = result_columns(catalog, routine);
    if (std::ranges::count(columns, Type(), &NamedType::type) > 0) {
      throw unsupported(
          fmt::format("a polymorphic output of the {} {}", routine.noun(), routine.name));
    }
    return columns;
  }
  const std::string& alias = result_alias(tree.select_stmt());
  const std::vector<const RoutineParameter*> outputs = routine.outputs();
  const bool has_own_name =
      !tree.select_stmt().from_clause().empty() && !outputs.empty() && !outputs[0]->name.empty();
  return {{has_own_name    ? outputs[0]->name
           : alias.empty() ? routine.name
                           : alias,
           invocation.result}};
}

}  // namespace

bool is_lone_call(const Statement& statement) {
  return leading_call(statement.tree()) != nullptr;
}

bool may_invoke_routine(const Statement& statement, const Catalog& catalog) {
  return catalog.has_routine_named(string_of(*leading_call(statement.tree())->funcname().rbegin()));
}

std::optional<RoutineInvocation> bind_invocation(const Statement& statement,
                                                 const BindContext& context,
                                                 const BindParameters& parameters) {
  const pg::Node& tree = statement.tree();
  const pg::FuncCall& written = *leading_call(tree);
  Binding binding(&statement, context, parameters);
  if (tree.has_select_stmt()) {
    const auto can_be_inlined = [](const RoutinePtr& routine) {
      return sole_query_of(*routine).has_value();
    };
    if (std::ranges::all_of(routines_named(binding, written), can_be_inlined)) {
      return std::nullopt;
    }
  }
  QueryScope scope(binding, nullptr);
  scope.clause = clause::standalone("the arguments of a procedure or of a function that writes");
  std::optional<RoutineCall> call;
  try {
    call = choose_routine(scope, written, tree.has_call_stmt());
  } catch (const SqlError& error) {
    throw error.at(written.location());
  }
  if (!call || (tree.has_select_stmt() && sole_query_of(*call->routine))) return std::nullopt;

  const Catalog& catalog = binding.catalog().catalog();
  RoutineInvocation invocation{call->routine, std::move(call->args), call->result};
  invocation.spreads_row =
      tree.has_call_stmt() || (!tree.select_stmt().from_clause().empty() &&
                               !result_columns(catalog, *call->routine).empty());
  invocation.columns = invocation_columns(catalog, invocation, tree);
  invocation.parameter_types = binding.finish(make_one_row(), {}).parameter_types;
  return invocation;
}

ExprList bind_invocation_result(const RoutineInvocation& invocation,
                                const std::vector<Type>& yielded, const BindContext& context) {
  if (yielded.empty()) throw missing_result(invocation.result);
  Binding binding(nullptr, context, {});
  ExprList values;
  for (const Type type : yielded) values.push_back(make_column(values.size(), type));
  const RoutineCall call{invocation.routine, {}, invocation.result};
  const RecordShape columns = result_columns(binding.catalog().catalog(), *invocation.routine);
  values = invocation.spreads_row ? convert_result(binding, call, columns, std::move(values))
                                  : ExprList{result_value(binding, call, columns, values)};
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] =
        coerce(values[i], invocation.columns[i].type, Coercion::Assignment, binding.resolve);
  }
  return values;
}

}  // namespace asofdb
