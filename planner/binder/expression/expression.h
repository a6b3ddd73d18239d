#pragma once

#include <string_view>

#include "planner/binder/scope.h"

// Expressions, within the scope's current clause. What needs a plan node of its own is read through
// a column: aggregates are listed in their scope, and the rest is deferred (see deferred.h).
namespace asofdb {

// A string literal, NULL or parameter is left with its type unknown.
ExprPtr bind_expr(QueryScope& scope, const pg::Node& node);
ExprList bind_exprs(QueryScope& scope, const NodeList& nodes);
ExprPtr bind_expr_in(QueryScope& scope, const Clause& clause, const pg::Node& node);
// A boolean argument of `construct`, such as "WHERE" or "AND".
ExprPtr bind_condition(QueryScope& scope, const pg::Node& node, std::string_view construct);
// A condition that rows must pass, as WHERE and ON are, split at its ANDs.
ExprList bind_conjuncts(QueryScope& scope, const pg::Node& node, std::string_view construct);
SqlError misplaced_default();

// Coerces as an assignment does, or throws 42804 about the argument of `construct`.
ExprPtr require_type(Binding& binding, ExprPtr expr, Type type, std::string_view construct,
                     SourceOffset offset);
// Throws 42804 about the column. `what` is "expression" or "default expression".
ExprPtr assign_to_column(Binding& binding, ExprPtr expr, const ColumnDefinition& column,
                         std::string_view what, SourceOffset offset);
// The same without the checks of the column's domain.
ExprPtr assign_to_column_type(Binding& binding, ExprPtr expr, const ColumnDefinition& column,
                              std::string_view what, SourceOffset offset);
// Makes text of what is still unknown.
ExprPtr with_known_type(Binding& binding, ExprPtr expr);
// Coerces the branches of `construct` to their common type, which it returns.
Type unify_types(Binding& binding, ExprList& exprs, std::string_view construct);
// Throws 42P10 if the expression reads a column, or a subquery that does, of this scope.
ExprPtr bind_without_columns(QueryScope& scope, const Clause& clause, const pg::Node& node,
                             std::string_view construct);

// These throw 42883 for a type that cannot be compared, and make text of an unknown one.
ExprPtr require_equality(Binding& binding, ExprPtr key, SourceOffset offset);
SortKey make_sort_key(Binding& binding, ExprPtr key, const pg::SortBy& order);
std::vector<SortKey> bind_sort_keys(QueryScope& scope, const NodeList& orders);
// Keys as written become those that a plan sorts by, which follow their collations.
std::vector<SortKey> collated_order(const Binding& binding, std::vector<SortKey> keys);

// Notes the strings that have just been read as regclass, if the text is to be stored.
void note_relation_literals(Binding& binding, const ExprList& untyped, const ExprList& typed);

// case_expression.cpp
ExprPtr bind_case(QueryScope& scope, const pg::CaseExpr& node);
ExprPtr bind_coalesce(QueryScope& scope, const pg::CoalesceExpr& node);

// operators.cpp
ExprPtr bind_operator(QueryScope& scope, const pg::A_Expr& node);
std::string_view operator_symbol(const NodeList& name);
// Compares two rows field by field. A single value is a row of one field.
ExprPtr compare_rows(QueryScope& scope, std::string_view symbol, const ExprList& left,
                     const ExprList& right);

// records.cpp
struct NamedExpr {
  std::string name;
  ExprPtr expr;
};
ExprPtr make_row(Binding& binding, const std::vector<NamedExpr>& fields);
// IS NULL or IS NOT NULL of a record: whether all its fields are NULL, or none is.
ExprPtr test_record_nulls(ExprPtr record, bool wants_null);
// The columns that is_star stands for.
std::vector<NamedExpr> expand_star(QueryScope& scope, const pg::Node& star);
// The items of ROW(...) or VALUES (...), with stars expanded.
ExprList bind_row_items(QueryScope& scope, const NodeList& items);
// Likewise where DEFAULT is allowed, which gives a null pointer.
ExprList bind_items_or_defaults(QueryScope& scope, const NodeList& items);
ExprPtr bind_row(QueryScope& scope, const pg::RowExpr& row);
ExprPtr bind_indirection(QueryScope& scope, const pg::A_Indirection& node);

// derived_types.cpp
// Null unless the cast names a row type or a domain.
ExprPtr bind_cast_to_derived_type(QueryScope& scope, const pg::TypeCast& cast);

// subqueries.cpp
ExprPtr bind_subquery(QueryScope& scope, const pg::SubLink& link);
// The columns of a subquery that yields at most one row.
ExprList bind_row_subquery(QueryScope& scope, const pg::SubLink& link);

// calls.cpp
ExprPtr bind_call(QueryScope& scope, const pg::FuncCall& call);
// Without its schema. Throws for a schema that has no functions.
std::string_view function_name(const Binding& binding, const pg::FuncCall& call);
// Throws 42809 for DISTINCT, OVER and the like.
void require_plain_call(const pg::FuncCall& call, std::string_view name);
// `defined` is the call's column definition list, if it has one.
struct CallArguments {
  ExprList args;
  std::vector<std::string> names;  // of the last of them
};
CallArguments bind_arguments(QueryScope& scope, const pg::FuncCall& call);
SetCall make_set_call(Binding& binding, std::string_view name, CallArguments arguments,
                      const RecordShape* defined = nullptr);
ExprPtr bind_value_function(QueryScope& scope, const pg::SQLValueFunction& function);

// aggregates.cpp
ExprPtr bind_aggregate(QueryScope& scope, const pg::FuncCall& call, std::string_view name);
// rank(...) WITHIN GROUP, and its like.
bool is_hypothetical_set_call(const pg::FuncCall& call, std::string_view name);
ExprPtr bind_hypothetical_set(QueryScope& scope, const pg::FuncCall& call, std::string_view name);
ExprPtr bind_grouping(QueryScope& scope, const pg::GroupingFunc& call);
// Null if the call has no FILTER.
ExprPtr bind_aggregate_filter(QueryScope& scope, const pg::FuncCall& call);
ResolvedAggregate resolve_plain_aggregate(Binding& binding, const pg::FuncCall& call,
                                          std::string_view name, ExprList args);

// windows.cpp
bool is_window_function(std::string_view name);
ExprPtr bind_window_call(QueryScope& scope, const pg::FuncCall& call, std::string_view name);
// Makes a WINDOW clause's names known, and checks its definitions.
void declare_windows(QueryScope& scope, const NodeList& definitions);

}  // namespace asofdb
