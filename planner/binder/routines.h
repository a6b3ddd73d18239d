#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/schema/catalog.h"
#include "catalog/schema/routine_definition.h"
#include "planner/binder/stored_sql.h"

namespace pg_query {
class ObjectWithArgs;
}

// What the statements that define or run a function or a procedure need of the binder.
namespace asofdb {

class CatalogContext;

constexpr auto invalid_function_definition = static_cast<SqlState>(pack_sql_state("42P13"));
constexpr auto duplicate_function = static_cast<SqlState>(pack_sql_state("42723"));

// routine_names.cpp
// Overlooks SETOF.
RoutineType resolve_routine_type(const CatalogContext& names, const pg_query::TypeName& name);
// As DROP, ALTER and GRANT name it. `is_procedure` is absent for ROUTINE, which may be either.
// Throws 42883, 42725 or 42809.
RoutinePtr resolve_routine(const CatalogContext& names, const pg_query::ObjectWithArgs& written,
                           std::optional<bool> is_procedure);

// stored_routine.cpp
std::vector<Statement> parse_body(const RoutineDefinition& routine);
// The body, if it is one query that writes nothing. Only then can a query call the function.
std::optional<Statement> sole_query_of(const RoutineDefinition& routine);
// Binds a string body, and throws if it is not valid.
void check_body(const RoutinePtr& routine, const BindContext& context);
// Likewise for the other forms, whose statements the routine has as they were written.
StoredExpression store_body(const RoutineDefinition& routine, const BindContext& context);
// Edits the stored text of its body and defaults, as rename_in_view does.
void rename_in_routine(RoutineDefinition& routine, const Renaming& renaming,
                       const BindContext& context);

// routine_invocation.cpp
// A call whose body is run statement by statement: CALL, or a query that does nothing but call a
// function that cannot be inlined.
struct RoutineInvocation {
  RoutinePtr routine;
  ExprList args;  // which read no column
  Type result;
  bool spreads_row = false;        // into several columns
  std::vector<NamedType> columns;  // of the calling statement
  std::vector<Type> parameter_types;
};

// Quick tests that every such statement passes, the second after the first.
bool is_lone_call(const Statement& statement);
bool may_invoke_routine(const Statement& statement, const Catalog& catalog);
// Nothing if the statement is no such call.
std::optional<RoutineInvocation> bind_invocation(const Statement& statement,
                                                 const BindContext& context,
                                                 const BindParameters& parameters);
// The invocation's columns, over those of the last statement, whose positions are their ColumnIds.
ExprList bind_invocation_result(const RoutineInvocation& invocation,
                                const std::vector<Type>& yielded, const BindContext& context);

}  // namespace asofdb
