#include "catalog/system/routine_rows.h"

#include <algorithm>

#include "catalog/context/routine_lookup.h"
#include "catalog/schema/type_definition.h"
#include "catalog/system/acl_text.h"

namespace asofdb {
namespace {

Oid variadic_element(const Catalog& catalog, RoutineType array) {
  if (array.pseudo() == Pseudo::AnyArray) return ParamType(Pseudo::AnyElement).oid();
  if (array.pseudo() != Pseudo::None) return ParamType(Pseudo::AnyCompatible).oid();
  return type_with_oid(catalog, array.oid)->type.element().oid();
}

void set_parameter_cells(const Catalog& catalog, const RoutineDefinition& routine,
                         SystemRows& rows) {
  std::vector<RowCell> input_types;
  std::vector<RowCell> all_types;
  std::vector<RowCell> modes;
  std::vector<RowCell> names;
  std::string defaults;
  int default_count = 0;
  for (const RoutineParameter& parameter : routine.parameters) {
    if (parameter.is_input()) input_types.emplace_back(parameter.type.oid);
    all_types.emplace_back(parameter.type.oid);
    modes.push_back(letter_cell(static_cast<char>(parameter.mode)));
    names.emplace_back(parameter.name);
    if (parameter.default_value) {
      defaults += (default_count++ == 0 ? "" : ", ") + parameter.default_value->sql;
    }
    if (parameter.mode == ParameterMode::Variadic) {
      rows.set("provariadic", variadic_element(catalog, parameter.type));
    }
  }
  rows.set("pronargs", input_types.size());
  rows.set("proargtypes", array_cell(TypeId::OidVector, input_types));
  rows.set("pronargdefaults", default_count);
  rows.set("proargdefaults", cell_if(default_count > 0, defaults));
  const auto count = std::ssize(routine.parameters);
  if (std::ranges::count(routine.parameters, ParameterMode::In, &RoutineParameter::mode) < count) {
    rows.set("proallargtypes", array_cell(Type(TypeId::ObjectId).array_of(), all_types));
    rows.set("proargmodes", array_cell(Type(TypeId::Char).array_of(), modes));
  }
  if (std::ranges::count(routine.parameters, std::string(), &RoutineParameter::name) < count) {
    rows.set("proargnames", array_cell(Type(TypeId::Text).array_of(), names));
  }
}

}  // namespace

void add_routine_rows(const CatalogContext& context, SystemRows& rows) {
  for (const RoutinePtr& routine : routines_in(context)) {
    const bool is_string = routine->form == BodyForm::String;
    rows.add_named(
        {{"oid", routine->oid},
         {"proname", routine->name},
         {"pronamespace", routine->parent},
         {"proowner", routine->owner},
         {"prolang", sql_language_oid},
         {"procost", Value::of(TypeId::Float4, routine->cost)},
         {"prorows", Value::of(TypeId::Float4, routine->rows)},
         {"prokind", letter_cell(routine->is_procedure ? 'p' : 'f')},
         {"prosecdef", routine->is_security_definer},
         {"proleakproof", routine->is_leakproof},
         {"proisstrict", routine->is_strict},
         {"proretset", routine->returns_set},
         {"provolatile", letter_cell("isv"[static_cast<int>(routine->volatility)])},
         {"proparallel", letter_cell(routine->parallel)},
         {"prorettype", routine->result.oid},
         {"prosrc", is_string ? routine->body.sql : ""},
         {"prosqlbody", cell_if(!is_string, routine->body.sql)},
         {"proconfig", cell_if(!routine->settings.empty(),
                               array_cell_of(Type(TypeId::Text).array_of(), routine->settings))},
         {"proacl", acl_cell(context.catalog(), routine->acl)}});
    set_parameter_cells(context.catalog(), *routine, rows);
  }
}

}  // namespace asofdb
