#include <algorithm>

#include "catalog/context/routine_lookup.h"
#include "functions/expr/expr_analysis.h"
#include "planner/binder/domains.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/names.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/routines.h"

// What a routine's body sees, and what it must yield.
namespace asofdb {
namespace {

// A column hides a parameter of its name.
bool is_column_in_sight(const QueryScope& start, const NodeList& fields) {
  const std::string& name = string_of(*fields.rbegin());
  const auto has_it = [&](const VisibleRange& visible) {
    return visible.by_alias && visible.range->alias == string_of(fields[0]) &&
           std::ranges::count(visible.range->columns, name, &RangeColumn::name) > 0;
  };
  for (const QueryScope* scope = &start; scope; scope = scope->parent) {
    if (scope->hides_names) continue;
    if (fields.size() == 1 ? has_input_column(*scope, name)
                           : std::ranges::any_of(scope->names, has_it)) {
      return true;
    }
  }
  return false;
}

// Null if the record has no such field.
ExprPtr field_named(const Binding& binding, const ExprPtr& record, const pg::Node& name) {
  const RecordShape* shape = binding.shape_of(*record);
  if (!shape) return nullptr;
  const auto field = std::ranges::find(*shape, string_of(name), &NamedType::name);
  return field == shape->end() ? nullptr
                               : make_record_field(record, field - shape->begin(), field->type);
}

// Whether the call belongs to the caller's arguments and not to the body. A cast that changes
// nothing, such as text(x), returns such an argument itself.
bool is_callers(const Binding& binding, const Expr& call) {
  const auto is_the_call = [&](const Expr& part) { return part.function == call.function; };
  return binding.arguments && std::ranges::any_of(*binding.arguments, [&](const ExprPtr& arg) {
           return any_part(*arg, is_the_call);
         });
}

SqlError result_mismatch(Type result, std::string detail) {
  return SqlError(invalid_function_definition,
                  "return type mismatch in function declared to return {}", result.sql_name())
      .with_detail(std::move(detail));
}

// A value that has the type keeps its scale or its nanoseconds, which no result can declare.
ExprPtr as_type(Binding& binding, const RoutineCall& call, ExprPtr value, Type type) {
  if (type.is(TypeId::Unknown)) return with_known_type(binding, std::move(value));
  if (value->type.oid() == type.oid() && type.typmod == no_typmod) return value;
  if (!can_coerce(value->type, type, Coercion::Assignment)) {
    throw result_mismatch(call.result, fmt::format("Final statement returns {} instead of {}.",
                                                   value->type.sql_name(), type.sql_name()));
  }
  return coerce(std::move(value), type, Coercion::Assignment, binding.resolve);
}

ExprPtr convert_value(Binding& binding, const RoutineCall& call, ExprPtr value,
                      const NamedType& result) {
  value = as_type(binding, call, std::move(value), result.type);
  return enter_domain(binding, std::move(value), result.domain);
}

// The fields, if a whole row stands where the columns are wanted.
ExprList spread_row(const Binding& binding, const RecordShape& columns, ExprList values) {
  const bool wants_record = columns.size() == 1 && columns[0].type.is(TypeId::Record);
  const RecordShape* shape = values.size() == 1 ? binding.shape_of(*values[0]) : nullptr;
  if (!shape || wants_record) return values;
  ExprList fields;
  for (const NamedType& field : *shape) {
    fields.push_back(make_record_field(values[0], fields.size(), field.type));
  }
  return fields;
}

ExprPtr as_row(Binding& binding, const RecordShape& columns, const ExprList& values) {
  std::vector<NamedExpr> fields;
  for (const NamedType& column : columns) fields.push_back({column.name, values[fields.size()]});
  return make_row(binding, fields);
}

}  // namespace

ExprPtr bind_parameter_name(QueryScope& scope, const pg::ColumnRef& reference) {
  Binding& binding = scope.binding;
  const NodeList& fields = reference.fields();
  if (!binding.routine || fields.size() > 3) return nullptr;
  const bool is_qualified = fields.size() > 1 && string_of(fields[0]) == binding.routine->name;
  const std::vector<const RoutineParameter*> inputs = binding.routine->inputs();
  // It is [routine.]parameter[.field].
  for (int first = is_qualified ? 1 : 0; first >= 0; --first) {
    if (fields.size() > first + 2) break;
    const auto found = std::ranges::find(inputs, string_of(fields[first]), &RoutineParameter::name);
    if (!fields[first].has_string() || found == inputs.end()) continue;
    if (is_column_in_sight(scope, fields)) return nullptr;
    ExprPtr value =
        binding.parameter(static_cast<int>(found - inputs.begin()) + 1, reference.location());
    return fields.size() == first + 1 ? value : field_named(binding, value, fields[first + 1]);
  }
  return nullptr;
}

ExprPtr with_routine_names(const Binding& binding, ExprPtr call) {
  if (!binding.routine_names || !call->is(ExprKind::Call) ||
      call->function->volatility == Volatility::Immutable || call->type.is(TypeId::Record) ||
      is_callers(binding, *call)) {
    return call;
  }
  const NameScope& scope = binding.routine_names->scope();
  auto function = std::make_shared<ScalarFunction>(*call->function);
  function->variant += fmt::format(" as {}", scope.role);
  for (const std::string& schema : scope.search_path) function->variant += ' ' + schema;
  function->kernel = [scope, kernel = call->function->kernel](const ScalarCall& outer) {
    if (!outer.context.catalog) return kernel(outer);
    CatalogContext names = outer.context.catalog->with_scope(scope);
    FunctionContext context = outer.context;
    context.catalog = &names;
    return kernel({outer.args, outer.size, outer.result, context});
  };
  auto scoped = std::make_shared<Expr>(*call);
  scoped->function = std::move(function);
  return scoped;
}

ExprList convert_result(Binding& binding, const RoutineCall& call, const RecordShape& columns,
                        ExprList values) {
  if (columns.empty()) {
    if (values.size() != 1) {
      throw result_mismatch(call.result, "Final statement must return exactly one column.");
    }
    const DomainUse domain = domain_of(binding.catalog().catalog(), call.routine->result);
    return {convert_value(binding, call, values[0], {.type = call.result, .domain = domain})};
  }
  values = spread_row(binding, columns, std::move(values));
  if (values.size() != columns.size()) {
    throw result_mismatch(call.result,
                          fmt::format("Final statement returns too {} columns.",
                                      values.size() < columns.size() ? "few" : "many"));
  }
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = convert_value(binding, call, values[i], columns[i]);
  }
  return values;
}

ExprPtr result_value(Binding& binding, const RoutineCall& call, const RecordShape& columns,
                     ExprList values) {
  const bool is_record = values.size() == 1 && values[0]->type.is(TypeId::Record);
  if (call.result.is(TypeId::Record) && columns.empty() && !is_record) {
    RecordShape numbered(values.size());
    for (size_t i = 0; i < values.size(); ++i) numbered[i].name = fmt::format("f{}", i + 1);
    return as_row(binding, numbered, values);
  }
  values = convert_result(binding, call, columns, std::move(values));
  return columns.empty() ? values[0] : as_row(binding, columns, values);
}

SqlError missing_result(Type result) {
  return result_mismatch(result,
                         "Function's final statement must be SELECT, or a write with RETURNING.");
}

void bind_in_routine(Binding& binding, const RoutineCall& call, const Statement& statement,
                     const std::function<void()>& bind) {
  const RoutineDefinition& routine = *call.routine;
  if (std::ranges::count(binding.open_routines, routine.oid) > 0) {
    throw unsupported(fmt::format("the recursive function {}", routine.name))
        .with_hint("Use WITH RECURSIVE in its body.");
  }
  const Override open(binding.open_routines, binding.open_routines);
  binding.open_routines.push_back(routine.oid);
  binding.inlined_routines.insert(routine.oid);
  // Even within a view, the body has the rights of the view's reader.
  CatalogContext names =
      binding.catalog().with_scope(scope_within(routine, binding.catalog().scope()));
  const bool has_own_names = routine.is_security_definer || routine.search_path;
  const Override own_names(binding.routine_names, has_own_names ? &names : binding.routine_names);
  const Override role(binding.role, names.role());
  bind_in_stored_text(binding, statement, [&] {
    const Override current(binding.routine, &routine);
    const Override arguments(binding.arguments, &call.args);
    CatalogContext*& literal_names = binding.literal_context.catalog;
    const Override literals(literal_names,
                            routine.form == BodyForm::String ? &names : literal_names);
    bind();
  });
}

}  // namespace asofdb
