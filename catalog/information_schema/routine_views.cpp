#include "catalog/access/privileges.h"
#include "catalog/context/routine_lookup.h"
#include "catalog/information_schema/standard_view.h"

// The views routines and parameters, of what users have created.
namespace asofdb {
namespace {

std::vector<RoutinePtr> callable_routines(const StandardRows& rows) {
  std::vector<RoutinePtr> routines = routines_in(rows.context());
  std::erase_if(routines, [&](const RoutinePtr& routine) {
    return !rows.owns(*routine) &&
           !has_privilege(rows.catalog(), rows.role(), *routine, Privilege::Execute);
  });
  return routines;
}

void add_row_of(const RoutineDefinition& routine, StandardRows& rows) {
  rows.add().set_qualified("specific", routine.parent,
                           fmt::format("{}_{}", routine.name, routine.oid));
}

void set_routine_type(RoutineType type, std::string_view prefix, StandardRows& rows) {
  const ObjectPtr own = type.relation != 0 ? rows.catalog().find(type.relation)
                                           : find_user_type(rows.catalog(), type.oid);
  if (own) {
    const bool is_array = type.relation == 0 && own->oid != type.oid;
    rows.set("data_type", is_array ? "ARRAY" : "USER-DEFINED")
        .set_qualified(prefix, own->parent, (is_array ? "_" : "") + own->name);
  } else if (const std::optional<Type> built_in = Type::from_oid(type.oid)) {
    rows.set("data_type", built_in->is_array ? "ARRAY" : built_in->sql_name())
        .set_qualified(prefix, pg_catalog_oid, built_in->name());
  }
}

}  // namespace

void fill_routines(StandardRows& rows) {
  for (const RoutinePtr& routine : callable_routines(rows)) {
    add_row_of(*routine, rows);
    rows.set_qualified("routine", routine->parent, routine->name)
        .set("routine_type", routine->is_procedure ? "PROCEDURE" : "FUNCTION")
        .set("routine_body", "SQL")
        .set("external_language", "SQL")
        .set("parameter_style", "GENERAL")
        .set("sql_data_access", "MODIFIES")
        .set("security_type", routine->is_security_definer ? "DEFINER" : "INVOKER")
        .set_yes_or_no("is_deterministic", routine->volatility == Volatility::Immutable)
        .set_yes_or_no("schema_level_routine", true);
    if (rows.owns(*routine)) {
      rows.set("routine_definition", routine->form == BodyForm::String ? routine->body.sql : "");
    }
    if (routine->is_procedure) continue;
    rows.set_yes_or_no("is_null_call", routine->is_strict);
    set_routine_type(routine->result, "type_udt", rows);
  }
}

void fill_parameters(StandardRows& rows) {
  for (const RoutinePtr& routine : callable_routines(rows)) {
    int64_t position = 0;
    for (const RoutineParameter& parameter : routine->parameters) {
      add_row_of(*routine, rows);
      rows.set("ordinal_position", ++position)
          .set("parameter_mode", !parameter.is_output() ? "IN"
                                 : parameter.is_input() ? "INOUT"
                                                        : "OUT")
          .set_yes_or_no("is_result", false)
          .set_yes_or_no("as_locator", false);
      if (!parameter.name.empty()) rows.set("parameter_name", parameter.name);
      if (parameter.default_value && rows.owns(*routine)) {
        rows.set("parameter_default", parameter.default_value->sql);
      }
      set_routine_type(parameter.type, "udt", rows);
    }
  }
}

}  // namespace asofdb
