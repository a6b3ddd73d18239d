#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/context/routine_lookup.h"
#include "catalog/schema/type_definition.h"
#include "functions/resolve/overloads.h"
#include "planner/binder/domains.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/routine_call.h"
#include "planner/binder/sql_notes.h"

// Which routine a call means, and with which arguments.
namespace asofdb {
namespace {

// CALL has an argument for each OUT parameter too.
std::vector<const RoutineParameter*> passed_parameters(const RoutineDefinition& routine) {
  if (!routine.is_procedure) return routine.inputs();
  std::vector<const RoutineParameter*> all;
  for (const RoutineParameter& parameter : routine.parameters) all.push_back(&parameter);
  return all;
}

ParamType param_type_of(const Catalog& catalog, RoutineType type) {
  return type.pseudo() == Pseudo::None ? ParamType(value_type(catalog, type)) : type.pseudo();
}

ParamType element_of(const ParamType& array) {
  if (!array.is_polymorphic()) return array.type.element();
  return array.pseudo == Pseudo::AnyArray ? Pseudo::AnyNonArray : Pseudo::AnyCompatible;
}

// For choosing an overload. Its defaults are placeholders, which only show what may be left out.
Signature signature_for(const Catalog& catalog, const RoutineDefinition& routine,
                        const CallSyntax& syntax) {
  Signature signature{.result = param_type_of(catalog, routine.result)};
  const std::vector<const RoutineParameter*> parameters = passed_parameters(routine);
  for (const RoutineParameter* parameter : parameters) {
    signature.params.push_back(param_type_of(catalog, parameter->type));
    signature.names.push_back(parameter->name);
    if (parameter->default_value) signature.defaults.push_back(Value::null(TypeId::Unknown));
  }
  signature.is_variadic = !parameters.empty() &&
                          parameters.back()->mode == ParameterMode::Variadic &&
                          !syntax.has_variadic_array && syntax.arg_names.empty() &&
                          syntax.args.size() >= parameters.size();
  if (signature.is_variadic) signature.params.back() = element_of(signature.params.back());
  return signature;
}

std::vector<const Signature*> built_in_signatures(const FunctionRegistry& functions,
                                                  std::string_view name) {
  std::vector<const Signature*> signatures;
  const auto add = [&](const auto& overloads) {
    const auto found = overloads.find(name);
    if (found == overloads.end()) return;
    for (const auto& definition : found->second) signatures.push_back(&definition.signature);
  };
  add(functions.scalars());
  if (signatures.empty()) add(functions.set_functions());
  add(functions.aggregates());
  return signatures;
}

bool is_omitted(const CallSyntax& syntax, size_t position, const RoutineParameter& parameter) {
  return position >= syntax.args.size() - syntax.arg_names.size() &&
         std::ranges::count(syntax.arg_names, parameter.name) == 0;
}

// The argument as written for a parameter that is not omitted.
const ExprPtr& written_argument(const ExprList& written, const CallSyntax& syntax, size_t position,
                                const RoutineParameter& parameter) {
  const size_t positional = written.size() - syntax.arg_names.size();
  if (position < positional) return written[position];
  const auto named = std::ranges::find(syntax.arg_names, parameter.name);
  return written[positional + (named - syntax.arg_names.begin())];
}

ExprPtr default_argument(Binding& binding, const RoutineParameter& parameter) {
  const Statement stored = parse_stored_expression(parameter.default_value->sql);
  ExprPtr value;
  bind_in_stored_text(binding, stored, [&] {
    QueryScope scope(binding, nullptr);
    value = bind_expr_in(scope, clause::standalone("DEFAULT expression"), stored.tree());
    const Type type = value_type(binding.catalog().catalog(), parameter.type);
    if (!type.is(TypeId::Unknown))
      value = coerce(value, type, Coercion::Assignment, binding.resolve);
  });
  return value;
}

// A parameter has no modifier, so it takes a time of either precision as it is.
ExprPtr keeping_nanoseconds(Binding& binding, const ExprPtr& written, const ExprPtr& coerced) {
  if (!written->type.has_nanoseconds()) return coerced;
  if (written->type.oid() == coerced->type.oid()) return written;
  return coerce(written, coerced->type, Coercion::Implicit, binding.resolve);
}

ExprPtr as_row_of(Binding& binding, const ExprPtr& arg, RoutineType type) {
  ExprPtr row = null_argument(binding, type);
  if (arg->is(ExprKind::Constant) && arg->value.is_null()) return row;
  const RecordShape wanted = *binding.shape_of(*row);
  const RecordShape* given = binding.shape_of(*arg);
  if (!given || given->size() != wanted.size()) {
    throw SqlError(SqlState::CannotCoerce, "cannot cast type record to {}",
                   binding.catalog().catalog().find(type.relation)->name);
  }
  if (std::ranges::equal(*given, wanted, {}, &NamedType::name, &NamedType::name)) return arg;
  std::vector<NamedExpr> fields;
  for (const NamedType& column : wanted) {
    const ExprPtr field = make_record_field(arg, fields.size(), (*given)[fields.size()].type);
    fields.push_back(
        {column.name, coerce(field, column.type, Coercion::Implicit, binding.resolve)});
  }
  return make_row(binding, fields);
}

ExprPtr variadic_array(Binding& binding, const ExprList& written, const ExprList& coerced,
                       size_t first) {
  const Type element = coerced[first]->type.redeclared(no_typmod);
  ExprList items;
  for (size_t i = first; i < coerced.size(); ++i) {
    const ExprPtr& item = written[i]->type.has_nanoseconds() ? written[i] : coerced[i];
    items.push_back(coerce(item, element, Coercion::Implicit, binding.resolve));
  }
  return make_array(element, std::move(items));
}

ExprList input_arguments(Binding& binding, const RoutineDefinition& routine, bool is_variadic,
                         const CallSyntax& syntax, const ExprList& written,
                         const ExprList& coerced) {
  const std::vector<const RoutineParameter*> parameters = passed_parameters(routine);
  ExprList args;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const RoutineParameter& parameter = *parameters[i];
    if (!parameter.is_input()) continue;
    if (is_variadic && i + 1 == parameters.size()) {
      args.push_back(variadic_array(binding, written, coerced, i));
    } else if (is_omitted(syntax, i, parameter)) {
      args.push_back(default_argument(binding, parameter));
    } else {
      const ExprPtr& given = written_argument(written, syntax, i, parameter);
      if (binding.notes) note_relation_literals(binding, {given}, {coerced[i]});
      args.push_back(keeping_nanoseconds(binding, given, coerced[i]));
    }
    const DomainUse domain = domain_of(binding.catalog().catalog(), parameter.type);
    if (domain.oid != 0) args.back() = enter_domain(binding, args.back(), domain);
    if (parameter.type.relation != 0) args.back() = as_row_of(binding, args.back(), parameter.type);
  }
  return args;
}

// Two routines that differ only in parameters that the call leaves out fit it equally well.
bool fit_alike(const Signature& a, const Signature& b, const CallSyntax& syntax) {
  const size_t count = syntax.args.size();
  const auto takes_them = [&](const Signature& signature) {
    return !signature.is_variadic && count <= signature.params.size() &&
           count + signature.defaults.size() >= signature.params.size();
  };
  return syntax.arg_names.empty() && takes_them(a) && takes_them(b) &&
         std::ranges::equal(std::span(a.params).first(count), std::span(b.params).first(count), {},
                            &ParamType::oid, &ParamType::oid);
}

void require_callable(const Binding& binding, const pg::FuncCall& call,
                      const RoutineDefinition& routine, bool wants_procedure) {
  if (routine.is_procedure != wants_procedure) {
    throw SqlError(SqlState::WrongObjectType, "{} is {}a procedure", dotted_name(call.funcname()),
                   wants_procedure ? "not " : "")
        .with_hint(wants_procedure ? "To call a function, use SELECT."
                                   : "To call a procedure, use CALL.");
  }
  require_plain_call(call, routine.name);
  const CatalogContext& names = binding.catalog();
  if (binding.source->origin() == SqlOrigin::Client) {
    require_privilege(names.catalog(), names.role(), *names.catalog().find(routine.parent),
                      Privilege::Usage);
  }
  // Whoever reads a view needs EXECUTE, and whoever creates it does not.
  if (binding.notes) {
    binding.notes->schema_calls.push_back({&call, routine.oid, routine.parent});
  } else if (!binding.only_checks) {
    require_privilege(names.catalog(), names.role(), routine, Privilege::Execute);
  }
}

}  // namespace

Type value_type(const Catalog& catalog, RoutineType type) {
  const std::optional<DeclaredType> declared = type_with_oid(catalog, type.oid);
  return declared ? declared->type : Type();
}

DomainUse domain_of(const Catalog& catalog, RoutineType type) {
  return type_with_oid(catalog, type.oid).value_or(DeclaredType()).domain;
}

RecordShape result_columns(const Catalog& catalog, const RoutineDefinition& routine) {
  RecordShape shape;
  if (const RelationPtr relation = catalog.find<RelationDefinition>(routine.result.relation)) {
    for (const ColumnDefinition& column : relation->columns) {
      shape.push_back({column.name, column.type});
    }
    return shape;
  }
  const std::vector<const RoutineParameter*> outputs = routine.outputs();
  if (outputs.size() == 1 && !routine.is_procedure) return shape;
  for (const RoutineParameter* output : outputs) {
    shape.push_back(
        {output->name.empty() ? fmt::format("column{}", shape.size() + 1) : output->name,
         value_type(catalog, output->type), Collation::Default, domain_of(catalog, output->type)});
  }
  return shape;
}

ExprPtr null_argument(Binding& binding, RoutineType type) {
  const Catalog& catalog = binding.catalog().catalog();
  ExprPtr null = make_constant(Value::null(value_type(catalog, type)));
  if (type.relation != 0) {
    RoutineDefinition giving_rows;
    giving_rows.result = type;
    binding.set_shape(null, result_columns(catalog, giving_rows));
  }
  return null;
}

std::vector<RoutinePtr> routines_named(const Binding& binding, const pg::FuncCall& call) {
  const NodeList& parts = call.funcname();
  const std::string& name = string_of(*parts.rbegin());
  if (parts.size() > 1) {
    return find_routines(binding.catalog(), {string_of(parts[parts.size() - 2]), name});
  }
  // Stored text qualifies them, so that no later function can take a built-in one's place.
  if (binding.source->origin() == SqlOrigin::Catalog) return {};
  return find_routines(binding.catalog(), {"", name});
}

std::optional<RoutineCall> choose_routine(QueryScope& scope, const pg::FuncCall& call,
                                          bool wants_procedure) {
  Binding& binding = scope.binding;
  std::vector<RoutinePtr> routines = routines_named(binding, call);
  if (routines.empty()) return std::nullopt;
  const std::string name = dotted_name(call.funcname());
  const FunctionRegistry& functions = binding.context.functions;
  const bool is_built_in =
      function_kind(functions, name) != FunctionKind::None || is_window_function(name);
  if (is_built_in && (call.has_over() || call.agg_star() || call.agg_within_group())) {
    return std::nullopt;
  }

  const auto [written, names] = bind_arguments(scope, call);
  CallSyntax syntax{.name = name,
                    .args = written,
                    .arg_names = names,
                    .has_variadic_array = call.func_variadic()};
  for (ExprPtr& arg : syntax.args) {
    if (arg->type.has_nanoseconds()) arg = make_constant(Value::null(arg->type.in_microseconds()));
  }
  std::vector<const Signature*> candidates = built_in_signatures(functions, name);
  const size_t built_in_count = candidates.size();
  std::vector<Signature> own;
  std::erase_if(routines, [&](const RoutinePtr& routine) {
    Signature signature = signature_for(binding.catalog().catalog(), *routine, syntax);
    const bool is_hidden = std::ranges::any_of(candidates, [&](const Signature* built_in) {
      return std::ranges::equal(built_in->params, signature.params, {}, &ParamType::oid,
                                &ParamType::oid);
    });
    if (!is_hidden) own.push_back(std::move(signature));
    return is_hidden;
  });
  for (const Signature& signature : own) candidates.push_back(&signature);

  const ChosenOverload chosen = choose_overload(candidates, syntax, binding.resolve);
  if (chosen.index < built_in_count) return std::nullopt;
  const size_t index = chosen.index - built_in_count;
  for (size_t i = 0; i < own.size(); ++i) {
    if (i != index && routines[i]->parent == routines[index]->parent &&
        fit_alike(own[i], own[index], syntax)) {
      throw SqlError(SqlState::AmbiguousFunction, "function {} is not unique", name)
          .with_detail("Two of that name differ only in parameters that have defaults.");
    }
  }
  require_callable(binding, call, *routines[index], wants_procedure);
  return RoutineCall{routines[index],
                     input_arguments(binding, *routines[index], own[index].is_variadic, syntax,
                                     written, chosen.call.args),
                     chosen.call.result};
}

}  // namespace asofdb
