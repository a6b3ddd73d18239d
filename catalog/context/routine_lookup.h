#pragma once

#include <vector>

#include "catalog/context/catalog_context.h"
#include "catalog/schema/routine_definition.h"

// The functions and procedures that users have created.
namespace asofdb {

// Without a schema: those on the search path, except where an earlier one has the same inputs.
// The temporary schema is searched only by name. No privilege is checked.
std::vector<RoutinePtr> find_routines(const CatalogContext& context, const RelationName& name);
// Null unless the oid is that of one in this database.
RoutinePtr find_routine(const CatalogContext& context, Oid oid);
bool is_routine_visible(const CatalogContext& context, const RoutineDefinition& routine);
// Of the whole database.
std::vector<RoutinePtr> routines_in(const CatalogContext& context);

// Who looks the names of its body up, and where, when it is called from `caller`.
NameScope scope_within(const RoutineDefinition& routine, NameScope caller);

}  // namespace asofdb
