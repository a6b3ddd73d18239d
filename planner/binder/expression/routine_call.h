#pragma once

#include <optional>
#include <vector>

#include "catalog/schema/catalog.h"
#include "catalog/schema/routine_definition.h"
#include "planner/binder/scope.h"

// Calls of the functions that users have created. A function is a view with parameters: its body
// is bound in place of the call, so the optimizer sees no trace of it.
namespace asofdb {

// A call whose overload has been chosen.
struct RoutineCall {
  RoutinePtr routine;
  ExprList args;  // one for each input, with defaults filled in
  Type result;    // with a polymorphic type filled in
};

// routine_choice.cpp
// Those in sight that have the call's name.
std::vector<RoutinePtr> routines_named(const Binding& binding, const pg::FuncCall& call);
// Nothing if the call is of a built-in function, or there is none of that name. Checks EXECUTE.
std::optional<RoutineCall> choose_routine(QueryScope& scope, const pg::FuncCall& call,
                                          bool wants_procedure = false);
// Unknown for a polymorphic type.
Type value_type(const Catalog& catalog, RoutineType type);
DomainUse domain_of(const Catalog& catalog, RoutineType type);
// The columns of a result that is a row. Empty for any other, and for a bare record.
RecordShape result_columns(const Catalog& catalog, const RoutineDefinition& routine);
// A NULL that stands for any argument of the type.
ExprPtr null_argument(Binding& binding, RoutineType type);

// routine_body.cpp
// Null unless the reference is to a parameter of the routine whose body is being bound.
ExprPtr bind_parameter_name(QueryScope& scope, const pg::ColumnRef& reference);
// Makes a built-in call in a body see the role and the search path that the body has.
ExprPtr with_routine_names(const Binding& binding, ExprPtr call);
// Converts what the last statement yields into the result's columns, or its one value. Throws
// 42P13 if it cannot.
ExprList convert_result(Binding& binding, const RoutineCall& call, const RecordShape& columns,
                        ExprList values);
// The same as one value, which is a record if there are columns.
ExprPtr result_value(Binding& binding, const RoutineCall& call, const RecordShape& columns,
                     ExprList values);
// 42P13, for a body whose last statement yields no rows.
SqlError missing_result(Type result);
// Runs `bind` with a statement of the body as the source, and with the routine's role and names.
void bind_in_routine(Binding& binding, const RoutineCall& call, const Statement& statement,
                     const std::function<void()>& bind);

// query/routine_inlining.cpp
ExprPtr bind_routine_value(QueryScope& scope, const RoutineCall& call);

struct RoutineRows {
  BoundQuery query;
  bool is_row = false;  // otherwise its one column is the result
};
// For FROM. `defined` is the call's column definition list.
RoutineRows bind_routine_rows(QueryScope& scope, const RoutineCall& call, RecordShape defined);

}  // namespace asofdb
