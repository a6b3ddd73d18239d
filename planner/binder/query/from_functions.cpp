#include <algorithm>

#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/binder/domains.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/query/from.h"
#include "planner/binder/sql_notes.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

const pg::Node& function_of(const pg::Node& entry) {
  return entry.list().items(0);
}

FunctionKind kind_in_from(const Binding& binding, const pg::Node& function) {
  if (!function.has_func_call()) return FunctionKind::Scalar;
  if (function.func_call().funcname_size() > 1 &&
      !routines_named(binding, function.func_call()).empty()) {
    return FunctionKind::Scalar;
  }
  try {
    const std::string_view name = function_name(binding, function.func_call());
    if (can_return_rows(binding.context.functions, name)) return FunctionKind::Set;
    return function_kind(binding.context.functions, name);
  } catch (const SqlError& error) {
    throw error.at(start_of(function));
  }
}

bool is_open_record_call(const Binding& binding, const pg::Node& function) {
  return kind_in_from(binding, function) == FunctionKind::Set &&
         has_open_result(binding.context.functions, function_name(binding, function.func_call()));
}

// The column definition list of one of the item's functions, which may be empty.
const NodeList& definitions_of(const pg::RangeFunction& item, const pg::Node& entry) {
  return item.coldeflist().empty() ? entry.list().items(1).list().items() : item.coldeflist();
}

void check_definition_lists(const Binding& binding, const pg::RangeFunction& item) {
  for (const pg::Node& entry : item.functions()) {
    const auto refuse = [&](const char* message) {
      return SqlError(SqlState::SyntaxError, message).at(start_of(function_of(entry)));
    };
    if (!item.coldeflist().empty()) {
      if (item.functions_size() > 1 || entry.list().items(1).has_list()) {
        throw refuse("each function of ROWS FROM needs one column definition list of its own");
      }
      if (item.ordinality()) {
        throw refuse("WITH ORDINALITY cannot be used with a column definition list")
            .with_hint("Put the column definition list inside ROWS FROM().");
      }
    }
    if (!definitions_of(item, entry).empty() && !is_open_record_call(binding, function_of(entry))) {
      throw refuse("a column definition list is only allowed for functions returning \"record\"");
    }
  }
}

RecordShape defined_columns(Binding& binding, const NodeList& definitions) {
  if (static_cast<size_t>(definitions.size()) > max_table_columns) {
    throw SqlError(SqlState::TooManyColumns, "column definition lists can have at most {} entries",
                   max_table_columns);
  }
  RecordShape columns;
  for (const pg::Node& node : definitions) {
    const pg::ColumnDef& column = node.column_def();
    if (column.has_coll_clause()) throw unsupported("COLLATE in a column definition list");
    if (std::ranges::count(columns, column.colname(), &NamedType::name) != 0) {
      throw SqlError(SqlState::DuplicateColumn, "column name \"{}\" specified more than once",
                     column.colname());
    }
    const Type type = bind_type_name(binding, column.type_name()).type;
    if (type.id == TypeId::Record || type.id == TypeId::Void || type.id == TypeId::Unknown) {
      throw SqlError(SqlState::InvalidTableDefinition, "column \"{}\" has pseudo-type {}",
                     column.colname(), type.sql_name());
    }
    columns.push_back({column.colname(), type});
  }
  return columns;
}

SetCall make_open_record_call(Binding& binding, std::string_view name, const ExprList& args,
                              const NodeList& definitions) {
  if (!definitions.empty()) {
    const RecordShape columns = defined_columns(binding, definitions);
    // A base record's own names say which members to read, and the list only renames them.
    RecordShape members = columns;
    const RecordShape* base = args.empty() ? nullptr : binding.shape_of(*args[0]);
    for (size_t i = 0; base && i < std::min(base->size(), members.size()); ++i) {
      members[i].name = (*base)[i].name;
    }
    SetCall call = make_set_call(binding, name, {args}, &members);
    for (size_t i = 0; i < columns.size(); ++i) {
      call.columns[i] = binding.columns.add(columns[i].type, columns[i].name);
    }
    return call;
  }
  if (args.size() == 1 ||
      (args.size() == 2 && args[0]->type.is(TypeId::Record) && !binding.shape_of(*args[0]))) {
    throw SqlError(SqlState::SyntaxError,
                   "a column definition list is required for functions returning \"record\"");
  }
  return make_set_call(binding, name, {args});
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
void add_set_calls(QueryScope& scope, const pg::FuncCall& call, const NodeList& definitions,
                   std::vector<SetCall>& calls) {
  try {
    const std::string_view name = function_name(scope.binding, call);
    require_plain_call(call, name);
    if (has_open_result(scope.binding.context.functions, name)) {
      const ExprList args = bind_exprs(scope, call.args());
      calls.push_back(make_open_record_call(scope.binding, name, args, definitions));
      return;
    }
    if (name != "unnest" || call.args_size() < 2) {
      calls.push_back(make_set_call(scope.binding, name, bind_arguments(scope, call)));
      return;
    }
    for (const ExprPtr& array : bind_exprs(scope, call.args())) {
      calls.push_back(make_set_call(scope.binding, name, {ExprList{array}}));
    }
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
    add_set_calls(scope, function_of(entry).func_call(), definitions_of(item, entry), calls);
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

// Nothing unless the item is one call of a function that a user has created.
std::optional<RoutineRows> bind_routine_in_from(QueryScope& scope, const pg::RangeFunction& item) {
  const pg::Node& first = function_of(item.functions(0));
  if (item.functions_size() > 1 || !first.has_func_call()) return std::nullopt;
  try {
    const std::optional<RoutineCall> call = choose_routine(scope, first.func_call());
    if (!call) return std::nullopt;
    if (SqlNotes* notes = scope.binding.notes; notes && !item.has_alias()) {
      notes->unnamed_functions.push_back({&first.func_call(), call->routine->oid});
    }
    return bind_routine_rows(
        scope, *call, defined_columns(scope.binding, definitions_of(item, item.functions(0))));
  } catch (const SqlError& error) {
    throw error.at(start_of(first));
  }
}

void number_routine_rows(Binding& binding, BoundQuery& query) {
  const ExprPtr number = number_rows_within(query.plan, {}, query.order, binding.columns);
  query.columns.push_back({number->column, "ordinality"});
}

}  // namespace

FromItem bind_from_function(QueryScope& scope, const pg::RangeFunction& item) {
  const pg::Node& first = function_of(item.functions(0));
  const Override in_clause(scope.clause, clause::from_function);
  const std::string name = implied_column_name(first, scope.subquery_names);
  const std::string& alias = item.has_alias() ? item.alias().aliasname() : name;
  std::optional<RoutineRows> inlined = bind_routine_in_from(scope, item);
  if (!inlined) check_definition_lists(scope.binding, item);
  BoundQuery rows =
      inlined ? std::move(inlined->query) : bind_function_rows(scope, item, name, alias);
  const bool is_scalar = inlined ? !inlined->is_row
                                 : rows.columns.size() == 1 &&
                                       rows.plan->kind != PlanKind::FunctionScan &&
                                       !is_open_record_call(scope.binding, first);
  // A result with no name of its own takes the alias.
  if (is_scalar && rows.columns[0].name == name) rows.columns[0].name = alias;
  if (item.ordinality()) (inlined ? number_routine_rows : add_ordinality)(scope.binding, rows);
  FromRange& range = add_range(scope, name, rows.columns);
  range.is_scalar = is_scalar && !item.ordinality();
  apply_alias(range, item.alias());
  return {std::move(rows.plan), &range, {{&range}}};
}

}  // namespace asofdb
