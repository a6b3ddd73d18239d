#include <algorithm>

#include "catalog/context/routine_lookup.h"
#include "catalog/schema/type_definition.h"
#include "planner/binder/routines.h"
#include "planner/parser/text_edits.h"
#include "planner/parser/tokens.h"
#include "server/ddl/restoring.h"
#include "server/ddl/routine_statements.h"

namespace asofdb {
namespace {

SqlError invalid_routine(std::string message) {
  return {invalid_function_definition, std::move(message)};
}

// Null if it is not given.
const pg::Node* routine_option(const pg::CreateFunctionStmt& statement, std::string_view name) {
  for (const pg::Node& option : statement.options()) {
    if (option.def_elem().defname() == name) return &option.def_elem().arg();
  }
  return nullptr;
}

// Nothing if it is SQL.
std::optional<SqlError> refusal_of_language(const pg::CreateFunctionStmt& statement) {
  const pg::Node* language = routine_option(statement, "language");
  if (!language && !statement.has_sql_body()) throw invalid_routine("no language specified");
  if (!language || string_of(*language) == "sql") return std::nullopt;
  const std::string& name = string_of(*language);
  return unsupported(fmt::format("CREATE FUNCTION or PROCEDURE in {}",
                                 name == "plpgsql" ? "PL/pgSQL" : "the language " + name))
      .with_hint("Write it in LANGUAGE sql.");
}

// The statements of RETURN or BEGIN ATOMIC, with SELECT for each RETURN.
std::string standard_body_text(const Statement& statement, BodyForm form) {
  const std::string source(statement.source());
  const TokenList tokens(source);
  size_t first = 0;
  while (tokens.kind(first) != token::open_paren) ++first;
  const auto starts_body = [&](size_t i) {
    return form == BodyForm::Return
               ? tokens.kind(i) == pg::RETURN
               : tokens.kind(i - 2) == pg::BEGIN_P && tokens.kind(i - 1) == pg::ATOMIC;
  };
  for (int depth = 0; depth > 0 || !starts_body(first); ++first) {
    ASOFDB_CHECK(first < tokens.size());
    depth += (tokens.kind(first) == token::open_paren) - (tokens.kind(first) == token::close_paren);
  }
  std::vector<TextEdit> edits;
  for (size_t i = first; i < tokens.size(); ++i) {
    if (tokens.kind(i) == pg::RETURN && (i == first || tokens.kind(i - 1) == token::semicolon)) {
      edits.push_back({tokens[i].begin, tokens[i + 1].begin, "SELECT "});
    }
  }
  const SqlToken& last = tokens[tokens.size() - 1];
  return apply_edits(source, tokens[first].begin, form == BodyForm::Return ? last.end : last.begin,
                     edits);
}

void set_written_body(const Ddl& ddl, const pg::CreateFunctionStmt& statement,
                      RoutineDefinition& routine) {
  const pg::Node* strings = routine_option(statement, "as");
  if (statement.has_sql_body() == (strings != nullptr)) {
    throw invalid_routine(strings ? "duplicate function body specified"
                                  : "no function body specified");
  }
  if (!strings) {
    routine.form = statement.sql_body().has_return_stmt() ? BodyForm::Return : BodyForm::Atomic;
    routine.body.sql = standard_body_text(ddl.part(ddl.tree()), routine.form);
  } else if (strings->list().items_size() == 1) {
    routine.body.sql = string_of(strings->list().items(0));
  } else {
    throw invalid_routine("only one AS item needed for language \"sql\"");
  }
}

RoutineType use_type(const Ddl& ddl, const pg::TypeName& name, RoutineDefinition& routine) {
  const RoutineType type = resolve_routine_type(ddl.names(), name);
  if (type.relation >= first_user_oid) routine.type_dependencies.push_back({type.relation});
  if (const TypePtr own = find_user_type(ddl.catalog(), type.oid)) {
    require_privilege(ddl.catalog(), ddl.role(), *own, Privilege::Usage);
    routine.type_dependencies.push_back({own->oid});
  }
  return type;
}

ParameterMode mode_of(const pg::FunctionParameter& written) {
  switch (written.mode()) {
    case pg::FUNC_PARAM_OUT: return ParameterMode::Out;
    case pg::FUNC_PARAM_INOUT: return ParameterMode::InOut;
    case pg::FUNC_PARAM_VARIADIC: return ParameterMode::Variadic;
    case pg::FUNC_PARAM_TABLE: return ParameterMode::Table;
    default: return ParameterMode::In;
  }
}

void check_parameter_type(const Catalog& catalog, const RoutineParameter& parameter) {
  const Pseudo pseudo = parameter.type.pseudo();
  const std::optional<DeclaredType> declared = type_with_oid(catalog, parameter.type.oid);
  const Type type = declared ? declared->type : Type();
  if (parameter.mode == ParameterMode::Variadic && !type.is_array && pseudo != Pseudo::AnyArray &&
      pseudo != Pseudo::AnyCompatibleArray) {
    throw invalid_routine("VARIADIC parameter must be an array");
  }
  const bool is_pseudo =
      type.id == TypeId::Record || type.is(TypeId::Void) || type.is(TypeId::Unknown);
  if (parameter.is_input() && is_pseudo && pseudo == Pseudo::None && parameter.type.relation == 0) {
    throw invalid_routine("SQL functions cannot have arguments of type " + type.sql_name());
  }
}

void check_parameter_order(const RoutineDefinition& routine, const RoutineParameter& parameter) {
  const bool is_passed = parameter.is_input() || routine.is_procedure;
  for (const RoutineParameter& earlier : routine.parameters) {
    const bool share_a_role = (earlier.is_input() && parameter.is_input()) ||
                              (earlier.is_output() && parameter.is_output());
    if (share_a_role && !parameter.name.empty() && earlier.name == parameter.name) {
      throw invalid_routine(fmt::format("parameter name \"{}\" used more than once", earlier.name));
    }
    if (is_passed && earlier.mode == ParameterMode::Variadic) {
      throw invalid_routine("VARIADIC parameter must be the last input parameter");
    }
    if (is_passed && earlier.default_value && !parameter.default_value) {
      throw invalid_routine("parameters after one with a default value must also have defaults");
    }
  }
}

void add_parameter(Ddl& ddl, const pg::FunctionParameter& written, RoutineDefinition& routine) {
  if (written.arg_type().setof()) throw invalid_routine("functions cannot accept set arguments");
  RoutineParameter parameter{written.name(), mode_of(written),
                             use_type(ddl, written.arg_type(), routine)};
  check_parameter_type(ddl.catalog(), parameter);
  if (written.has_defexpr()) {
    if (!parameter.is_input())
      throw invalid_routine("only input parameters can have default values");
    const std::optional<DeclaredType> declared = type_with_oid(ddl.catalog(), parameter.type.oid);
    if (!declared) throw unsupported("a default for a polymorphic parameter");
    parameter.default_value = store_default(
        ddl.part(written.defexpr()), {parameter.name, declared->type}, ddl.host().bind_context());
  }
  check_parameter_order(routine, parameter);
  routine.parameters.push_back(std::move(parameter));
  if (routine.inputs().size() > max_routine_parameters ||
      routine.parameters.size() > max_table_columns) {
    throw SqlError(SqlState::TooManyArguments, "functions cannot have more than {} arguments",
                   max_routine_parameters);
  }
}

void set_result(const Ddl& ddl, const pg::CreateFunctionStmt& statement,
                RoutineDefinition& routine) {
  const std::vector<const RoutineParameter*> outputs = routine.outputs();
  routine.result = {Type(outputs.empty() ? TypeId::Void : TypeId::Record).oid()};
  if (routine.is_procedure) return;
  if (outputs.size() == 1) routine.result = outputs[0]->type;
  if (statement.has_return_type()) {
    const RoutineType declared = use_type(ddl, statement.return_type(), routine);
    if (!outputs.empty() && declared != routine.result) {
      throw invalid_routine("function result type must match its OUT parameters");
    }
    routine.result = declared;
    routine.returns_set = statement.return_type().setof();
    if (routine.returns_set) routine.rows = RoutineDefinition::default_set_rows;
  } else if (outputs.empty()) {
    throw invalid_routine("function result type must be specified");
  }
  if (routine.result.pseudo() != Pseudo::None && !routine.is_polymorphic()) {
    throw invalid_routine("cannot determine result data type")
        .with_detail("A polymorphic result needs at least one polymorphic input.");
  }
}

std::shared_ptr<RoutineDefinition> written_signature(Ddl& ddl,
                                                     const pg::CreateFunctionStmt& statement) {
  auto routine = std::make_shared<RoutineDefinition>();
  routine->name = string_of(*statement.funcname().rbegin());
  routine->is_procedure = statement.is_procedure();
  for (const pg::Node& parameter : statement.parameters()) {
    add_parameter(ddl, parameter.function_parameter(), *routine);
  }
  set_result(ddl, statement, *routine);
  return routine;
}

std::shared_ptr<RoutineDefinition> written_routine(Ddl& ddl,
                                                   const pg::CreateFunctionStmt& statement) {
  const auto routine = written_signature(ddl, statement);
  apply_routine_options(ddl, statement.options(), *routine);
  set_written_body(ddl, statement, *routine);
  if (routine->form != BodyForm::String) {
    routine->body = store_body(*routine, ddl.host().bind_context());
  }
  return routine;
}

// Whatever calls it must go on working.
void check_replacement(const RoutineDefinition& old, const RoutineDefinition& routine) {
  const auto refuse = [&](std::string message) {
    return invalid_routine(std::move(message))
        .with_hint(fmt::format("Drop the {} {} first.", old.noun(), old.name));
  };
  if (old.is_procedure != routine.is_procedure) {
    throw SqlError(SqlState::WrongObjectType, "cannot change routine kind")
        .with_detail(fmt::format("\"{}\" is a {}.", old.name, old.noun()));
  }
  const auto same_output = [](const RoutineParameter* a, const RoutineParameter* b) {
    return a->name == b->name && a->type == b->type;
  };
  if (old.result != routine.result || old.returns_set != routine.returns_set ||
      (old.result.oid == Type(TypeId::Record).oid() &&
       !std::ranges::equal(old.outputs(), routine.outputs(), same_output))) {
    throw refuse("cannot change return type of existing function");
  }
  const std::vector<const RoutineParameter*> inputs = routine.inputs();
  size_t position = 0;
  for (const RoutineParameter* before : old.inputs()) {
    const RoutineParameter& after = *inputs[position++];
    if (!before->name.empty() && before->name != after.name) {
      throw refuse(fmt::format("cannot change name of input parameter \"{}\"", before->name));
    }
    if (before->default_value && !after.default_value) {
      throw refuse("cannot remove parameter defaults from existing function");
    }
  }
}

// A view or a policy that called a refused function would call an overload of it instead, and might
// show other rows. So in a restore, one that has overloads leaves a stand-in that fails when run.
Task<void> place_stand_ins(Ddl& ddl, std::string name) {
  std::vector<RoutinePtr> stand_ins;
  std::erase_if(ddl.host().refused_routines(), [&](const RoutinePtr& refused) {
    if (refused->name == name) stand_ins.push_back(refused);
    return refused->name == name;
  });
  for (const RoutinePtr& refused : stand_ins) {
    const Oid schema = refused->parent;
    if (!ddl.catalog().find(schema) || !co_await ddl.lock_unchanged(refused->dependencies()) ||
        co_await claim_routine_name(ddl, schema, name, refused->input_types())) {
      continue;
    }
    const auto stand_in = std::make_shared<RoutineDefinition>(*refused);
    stand_in->body.sql = "SELECT pg_catalog.function_refused_in_restore()";
    ddl.place(*stand_in, schema, name);
    ddl.put(stand_in);
    warn_of_refusal(ddl, fmt::format("an overload of {} is not written in SQL", name),
                    "It fails when it is called, until you replace it.");
  }
}

Task<void> refuse_in_restore(Ddl& ddl, const pg::CreateFunctionStmt& statement, Oid schema,
                             SqlError refusal) {
  std::shared_ptr<RoutineDefinition> refused;
  try {
    refused = written_signature(ddl, statement);
  } catch (const SqlError&) {
    throw SqlError(refusal);  // as for a trigger's function, which no query can call
  }
  refused->parent = schema;
  ddl.host().refused_routines().push_back(refused);
  const auto is_overload = [&](const RoutinePtr& other) {
    return other->name == refused->name && other->input_types() != refused->input_types();
  };
  if (std::ranges::none_of(routines_in(ddl.names()), is_overload)) throw SqlError(refusal);
  warn_of_refusal(ddl, refusal.message(), "Write it in LANGUAGE sql.");
  co_await place_stand_ins(ddl, refused->name);
}

}  // namespace

Task<void> create_routine(Ddl& ddl, const pg::CreateFunctionStmt& statement) {
  const std::optional<SqlError> refusal = refusal_of_language(statement);
  if (refusal && !is_restoring(ddl)) throw SqlError(*refusal);
  const RelationName name = ddl.name_of(statement.funcname(), statement.funcname_size());
  pg::RangeVar place;
  place.set_schemaname(name.schema);
  place.set_relname(name.name);
  const Oid schema = co_await ddl.schema_for(place);
  if (refusal) co_return co_await refuse_in_restore(ddl, statement, schema, *refusal);
  std::shared_ptr<RoutineDefinition> routine;
  do {
    routine = written_routine(ddl, statement);
  } while (!co_await ddl.lock_unchanged(routine->dependencies()));

  RoutinePtr old = co_await claim_routine_name(ddl, schema, name.name, routine->input_types());
  if (old && !statement.replace()) {
    throw SqlError(duplicate_function, "function \"{}\" already exists with same argument types",
                   name.name);
  }
  if (old) old = object_cast<RoutineDefinition>(co_await ddl.lock_owned(old));
  if (old) {
    check_replacement(*old, *routine);
    if (!routine->computes_like(*old)) require_no_stored_results(ddl.catalog(), *old);
    static_cast<CatalogObject&>(*routine) = *old;
  } else {
    ddl.place(*routine, schema, name.name);
  }
  ddl.put(routine);
  if (routine->form != BodyForm::String || !is_restoring(ddl)) {
    check_body(routine, ddl.host().bind_context());
  }
  if (is_restoring(ddl)) co_await place_stand_ins(ddl, name.name);
}

}  // namespace asofdb
