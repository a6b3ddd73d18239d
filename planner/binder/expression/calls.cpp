#include <algorithm>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/extensions.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/gap_fill_arguments.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/sql_notes.h"

namespace asofdb {
namespace {

constexpr int max_function_arguments = 100;

// type(value), as in date(ts), where no function has the name.
ExprPtr as_cast(Binding& binding, std::string_view name, const ExprList& args) {
  std::optional<Type> type = args.size() == 1 ? Type::from_name(name) : std::nullopt;
  if (!type || !can_coerce(args[0]->type, *type, Coercion::Explicit)) return nullptr;
  if (type->is(TypeId::Numeric)) type = numeric_type_for(*args[0]);
  return coerce(args[0], *type, Coercion::Explicit, binding.resolve);
}

// For a function with an open result, whose columns are by default those of its first argument.
ResolveContext with_result_columns(const Binding& binding, const ExprList& args,
                                   const RecordShape* defined) {
  ResolveContext context = binding.resolve;
  context.result_columns = defined || args.empty() ? defined : binding.shape_of(*args[0]);
  return context;
}

ExprPtr bind_open_record_call(Binding& binding, std::string_view name, const ExprList& args) {
  const ResolveContext context = with_result_columns(binding, args, nullptr);
  ExprPtr record = resolve_function(name, args, context);
  binding.set_shape(record, *context.result_columns);
  return record;
}

ExprPtr bind_scalar_call(QueryScope& scope, const pg::FuncCall& call, std::string_view name,
                         FunctionKind kind) {
  Binding& binding = scope.binding;
  auto [args, names] = is_gap_fill_function(name) ? bind_gap_fill_arguments(scope, call, name)
                                                  : bind_arguments(scope, call);
  if (!names.empty()) return resolve_named_function(name, std::move(args), names, binding.resolve);
  if (call.func_variadic()) return resolve_variadic_function(name, args, binding.resolve);
  if (has_open_result(binding.context.functions, name)) {
    return bind_open_record_call(binding, name, args);
  }
  if (ExprPtr cast = kind == FunctionKind::None ? as_cast(binding, name, args) : nullptr) {
    return cast;
  }
  if (name == "pg_typeof" && args.size() == 1 && binding.domain_of(*args[0]).oid != 0) {
    return make_constant(
        Value::of_integer(TypeId::RegType, binding.domain_of(*args[0]).type_oid()));
  }
  ExprPtr result = resolve_function(name, args, binding.resolve);
  if (binding.notes) note_relation_literals(binding, args, result->args);
  return result;
}

ExprPtr bind_set_call(QueryScope& scope, const pg::FuncCall& call, std::string_view name) {
  Binding& binding = scope.binding;
  SetCall set_call = make_set_call(binding, name, bind_arguments(scope, call));
  if (!scope.clause.set_functions) {
    throw SqlError(SqlState::FeatureNotSupported, "set-returning functions are not allowed in {}",
                   scope.clause.name);
  }
  scope.set_calls.add(call.location());
  const ColumnList defined = set_call.columns;
  auto node = make_node<ExpandSets>(PlanPtr());
  node->calls.push_back(std::move(set_call));
  binding.defer(std::move(node), defined);
  if (defined.size() == 1 && !has_open_result(binding.context.functions, name)) {
    return binding.columns.ref(defined[0]);
  }
  std::vector<NamedExpr> fields;
  for (const ColumnId column : defined) {
    fields.push_back({binding.columns[column].name, binding.columns.ref(column)});
  }
  return make_row(binding, fields);
}

ExprPtr transaction_time(Binding& binding, Type type) {
  constexpr int32_t max_precision = 6;
  type.typmod = std::min(type.typmod, max_precision);
  return coerce(resolve_function("now", {}, binding.resolve), type, Coercion::Explicit,
                binding.resolve);
}

// Stored text depends on the extension, and may be bound where no database is known.
void require_extension(const Binding& binding, const pg::FuncCall& call, std::string_view name) {
  if (!binding.notes && binding.source->origin() == SqlOrigin::Catalog) return;
  const CatalogContext& names = binding.catalog();
  const NodeList& parts = call.funcname();
  std::vector<Oid> schemas;
  if (parts.size() == 1) {
    schemas = names.search_schemas(true);
  } else if (const auto schema = names.find_schema(string_of(parts[parts.size() - 2]))) {
    schemas = {schema->oid};
  }
  const ExtensionPtr extension = find_extension(names.catalog(), names.database(), name);
  if (!extension || std::ranges::count(schemas, extension->schema) == 0) {
    throw SqlError(SqlState::UndefinedFunction, "function {} does not exist", dotted_name(parts))
        .with_hint(fmt::format("CREATE EXTENSION \"{}\" puts it into a schema.", name));
  }
  if (binding.notes) {
    binding.notes->schema_calls.push_back({&call, extension->oid, extension->schema});
  }
}

}  // namespace

std::string_view function_name(const Binding& binding, const pg::FuncCall& call) {
  const NodeList& parts = call.funcname();
  const std::string& name = string_of(*parts.rbegin());
  if (const std::string_view extension = extension_of_function(name); !extension.empty()) {
    require_extension(binding, call, extension);
    return name;
  }
  if (parts.size() == 1) return name;
  const std::string& schema = string_of(parts[parts.size() - 2]);
  if (schema == (name.starts_with("_pg_") ? "information_schema" : "pg_catalog")) return name;
  if (!binding.catalog().find_schema(schema)) {
    throw SqlError(SqlState::InvalidSchemaName, "schema \"{}\" does not exist", schema);
  }
  throw SqlError(SqlState::UndefinedFunction, "function {} does not exist", dotted_name(parts));
}

void require_plain_call(const pg::FuncCall& call, std::string_view name) {
  if (call.has_over()) {
    throw SqlError(SqlState::WrongObjectType,
                   "OVER specified, but {} is not a window function nor an aggregate function",
                   name);
  }
  std::string feature;
  if (call.has_agg_filter()) feature = "FILTER";
  if (!call.agg_order().empty()) feature = call.agg_within_group() ? "WITHIN GROUP" : "ORDER BY";
  if (call.agg_distinct()) feature = "DISTINCT";
  if (call.agg_star()) feature = fmt::format("{}(*)", name);
  if (!feature.empty()) {
    throw SqlError(SqlState::WrongObjectType, "{} specified, but {} is not an aggregate function",
                   feature, name);
  }
}

CallArguments bind_arguments(QueryScope& scope, const pg::FuncCall& call) {
  ExprList args;
  std::vector<std::string> names;
  for (const pg::Node& arg : call.args()) {
    if (arg.has_named_arg_expr()) {
      names.push_back(arg.named_arg_expr().name());
    } else if (!names.empty()) {
      throw SqlError(SqlState::SyntaxError, "positional argument cannot follow named argument")
          .at(start_of(arg));
    }
    args.push_back(bind_expr(scope, names.empty() ? arg : arg.named_arg_expr().arg()));
  }
  return {std::move(args), std::move(names)};
}

SetCall make_set_call(Binding& binding, std::string_view name, CallArguments arguments,
                      const RecordShape* defined) {
  const ResolveContext context = with_result_columns(binding, arguments.args, defined);
  ResolvedSetFunction resolved =
      resolve_set_function(name, std::move(arguments.args), context, arguments.names);
  SetCall call{.function = std::move(resolved.function), .args = std::move(resolved.args)};
  for (const NamedType& column : call.function->columns) {
    call.columns.push_back(binding.columns.add(column.type, column.name, {},
                                               column_collation(column.type, call.args)));
  }
  return call;
}

ExprPtr bind_call(QueryScope& scope, const pg::FuncCall& call) {
  if (const std::optional<RoutineCall> routine = choose_routine(scope, call)) {
    return bind_routine_value(scope, *routine);
  }
  const std::string_view name = function_name(scope.binding, call);
  if (call.args_size() > max_function_arguments) {
    throw SqlError(SqlState::TooManyArguments, "cannot pass more than {} arguments to a function",
                   max_function_arguments);
  }
  const FunctionKind kind = function_kind(scope.binding.context.functions, name);
  if (is_hypothetical_set_call(call, name)) return bind_hypothetical_set(scope, call, name);
  if (is_window_function(name) || (kind == FunctionKind::Aggregate && call.has_over())) {
    return bind_window_call(scope, call, name);
  }
  if (kind == FunctionKind::Aggregate) return bind_aggregate(scope, call, name);
  ExprPtr result = kind == FunctionKind::Set ? bind_set_call(scope, call, name)
                                             : bind_scalar_call(scope, call, name, kind);
  require_plain_call(call, name);
  return with_routine_names(scope.binding, std::move(result));
}

ExprPtr bind_value_function(QueryScope& scope, const pg::SQLValueFunction& function) {
  Binding& binding = scope.binding;
  switch (function.op()) {
    case pg::SVFOP_CURRENT_DATE: return transaction_time(binding, TypeId::Date);
    case pg::SVFOP_CURRENT_TIMESTAMP:
    case pg::SVFOP_CURRENT_TIMESTAMP_N:
      return transaction_time(binding, {TypeId::TimestampTz, function.typmod()});
    case pg::SVFOP_LOCALTIMESTAMP:
    case pg::SVFOP_LOCALTIMESTAMP_N:
      return transaction_time(binding, {TypeId::Timestamp, function.typmod()});
    case pg::SVFOP_LOCALTIME:
    case pg::SVFOP_LOCALTIME_N: return transaction_time(binding, {TypeId::Time, function.typmod()});
    case pg::SVFOP_CURRENT_ROLE:
    case pg::SVFOP_CURRENT_USER:
    case pg::SVFOP_USER:
      return with_routine_names(binding, resolve_function("current_user", {}, binding.resolve));
    case pg::SVFOP_SESSION_USER: return resolve_function("session_user", {}, binding.resolve);
    case pg::SVFOP_CURRENT_CATALOG:
      return resolve_function("current_database", {}, binding.resolve);
    case pg::SVFOP_CURRENT_SCHEMA:
      return with_routine_names(binding, resolve_function("current_schema", {}, binding.resolve));
    case pg::SVFOP_CURRENT_TIME:
    case pg::SVFOP_CURRENT_TIME_N:
      return transaction_time(binding, {TypeId::TimeTz, function.typmod()});
    default: ASOFDB_UNREACHABLE();
  }
}

}  // namespace asofdb
