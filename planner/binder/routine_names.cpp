#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/access/privileges.h"
#include "catalog/context/routine_lookup.h"
#include "catalog/context/type_lookup.h"
#include "catalog/system_functions/routine_text.h"
#include "planner/binder/routines.h"
#include "planner/binder/syntax.h"

namespace asofdb {
namespace {

// From the first `count` parts of a dotted name.
RelationName last_two_parts(const NodeList& parts, int count) {
  return {count > 1 ? string_of(parts[count - 2]) : "", string_of(parts[count - 1])};
}

// table.column%TYPE
RoutineType type_of_column(const CatalogContext& names, const NodeList& parts) {
  const RelationPtr relation = names.relation(last_two_parts(parts, parts.size() - 1));
  const std::string& column = string_of(*parts.rbegin());
  if (const auto position = relation->find_column(column)) {
    return {relation->columns[*position].declared_type().oid()};
  }
  throw SqlError(SqlState::UndefinedColumn, "column \"{}\" of relation \"{}\" does not exist",
                 column, relation->name);
}

bool has_types(const RoutineDefinition& routine, const std::vector<RoutineType>& types) {
  return routine.input_types() == types ||
         (routine.is_procedure &&
          std::ranges::equal(routine.parameters, types, {}, &RoutineParameter::type));
}

}  // namespace

RoutineType resolve_routine_type(const CatalogContext& names, const pg::TypeName& name) {
  const NodeList& parts = name.names();
  if (name.pct_type()) return type_of_column(names, parts);
  const std::string_view bare = builtin_name(parts);
  if (bare == "trigger" || bare == "event_trigger") throw unsupported("a trigger function");
  if (const std::optional<Oid> polymorphic = polymorphic_type_named(bare)) return {*polymorphic};
  const RelationName written = last_two_parts(parts, parts.size());
  const bool is_array = !name.array_bounds().empty();
  if (const RelationPtr relation = Type::from_name(bare) || find_named_type(names, written)
                                       ? nullptr
                                       : names.find_relation(written)) {
    if (is_array) throw unsupported("an array of a table's rows").at(name.location());
    require_schema_usage(names.catalog(), names.role(), *relation);
    return {Type(TypeId::Record).oid(), relation->oid};
  }
  pg::TypeName single = name;
  single.set_setof(false);
  return {resolve_type_name(single, names).oid()};
}

RoutinePtr resolve_routine(const CatalogContext& names, const pg::ObjectWithArgs& written,
                           std::optional<bool> is_procedure) {
  const RelationName name = last_two_parts(written.objname(), written.objname_size());
  const std::string_view noun = is_procedure.value_or(false) ? "procedure" : "function";
  if (!name.schema.empty()) {
    const auto schema = names.find_schema(name.schema);
    if (!schema) {
      throw SqlError(SqlState::InvalidSchemaName, "schema \"{}\" does not exist", name.schema);
    }
    require_privilege(names.catalog(), names.role(), *schema, Privilege::Usage);
  }
  std::vector<RoutineType> types;
  std::vector<std::string> spelled;
  for (const pg::Node& type : written.objargs()) {
    types.push_back(resolve_routine_type(names, type.type_name()));
    spelled.push_back(routine_type_sql(names, types.back()));
  }
  const auto is_other_kind = [&](const RoutinePtr& routine) {
    return routine->is_procedure != is_procedure.value_or(routine->is_procedure);
  };
  std::vector<RoutinePtr> found = find_routines(names, name);
  std::erase_if(found, [&](const RoutinePtr& routine) {
    return written.args_unspecified() ? is_other_kind(routine) : !has_types(*routine, types);
  });
  if (found.size() > 1) {
    throw SqlError(SqlState::AmbiguousFunction, "{} name \"{}\" is not unique", noun,
                   name.to_string())
        .with_hint(fmt::format("Specify the argument list to select the {} unambiguously.", noun));
  }
  const std::string signature = fmt::format("{}({})", name.to_string(), fmt::join(spelled, ", "));
  if (found.empty() && written.args_unspecified()) {
    throw SqlError(SqlState::UndefinedFunction, "could not find a {} named \"{}\"", noun,
                   name.to_string());
  }
  if (found.empty()) {
    throw SqlError(SqlState::UndefinedFunction, "{} {} does not exist", noun, signature);
  }
  if (is_other_kind(found[0])) {
    throw SqlError(SqlState::WrongObjectType, "{} is not a {}", signature, noun);
  }
  return found[0];
}

}  // namespace asofdb
