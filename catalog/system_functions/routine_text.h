#pragma once

#include <string>

#include "catalog/context/routine_lookup.h"

// A function or procedure as SQL, with names as the context's search path needs them.
namespace asofdb {

class FunctionRegistry;

std::string routine_type_sql(const CatalogContext& context, RoutineType type);
std::string visible_routine_name(const CatalogContext& context, const RoutineDefinition& routine);
// With the types of its inputs, as regprocedure prints it.
std::string routine_signature(const CatalogContext& context, const RoutineDefinition& routine);

// pg_get_functiondef and its kin, and pg_function_is_visible.
void add_routine_functions(FunctionRegistry& registry);

}  // namespace asofdb
