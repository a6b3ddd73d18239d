#include "catalog/context/routine_lookup.h"

#include <algorithm>

namespace asofdb {

std::vector<RoutinePtr> find_routines(const CatalogContext& context, const RelationName& name) {
  const Catalog& catalog = context.catalog();
  if (!catalog.has_routine_named(name.name)) return {};
  if (!name.schema.empty()) {
    const auto schema = context.find_schema(name.schema);
    return schema ? catalog.find_routines(schema->oid, name.name) : std::vector<RoutinePtr>();
  }
  std::vector<RoutinePtr> found;
  for (const Oid schema : context.search_schemas(false)) {
    for (RoutinePtr& routine : catalog.find_routines(schema, name.name)) {
      const auto hides_it = [&](const RoutinePtr& earlier) {
        return earlier->input_types() == routine->input_types();
      };
      if (routine->is_temporary || std::ranges::any_of(found, hides_it)) continue;
      found.push_back(std::move(routine));
    }
  }
  return found;
}

RoutinePtr find_routine(const CatalogContext& context, Oid oid) {
  return is_in_other_database(context, oid) ? nullptr
                                            : context.catalog().find<RoutineDefinition>(oid);
}

bool is_routine_visible(const CatalogContext& context, const RoutineDefinition& routine) {
  return std::ranges::count(find_routines(context, {"", routine.name}), routine.oid,
                            &CatalogObject::oid) > 0;
}

std::vector<RoutinePtr> routines_in(const CatalogContext& context) {
  std::vector<RoutinePtr> all;
  for (const auto& schema : context.catalog().schemas(context.database())) {
    for (const ObjectPtr& child : context.catalog().children(schema->oid)) {
      if (child->kind == ObjectKind::Routine) all.push_back(object_cast<RoutineDefinition>(child));
    }
  }
  return all;
}

NameScope scope_within(const RoutineDefinition& routine, NameScope caller) {
  if (routine.is_security_definer) caller.role = routine.owner;
  if (routine.search_path) caller.search_path = *routine.search_path;
  return caller;
}

}  // namespace asofdb
