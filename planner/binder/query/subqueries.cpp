#include "functions/expr/expr_analysis.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/query.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"

namespace asofdb {
namespace {

BoundQuery bind_inner_query(QueryScope& scope, const pg::SubLink& link) {
  if (!scope.clause.subqueries) {
    throw SqlError(SqlState::FeatureNotSupported, "cannot use subquery in {}", scope.clause.name)
        .at(link.location());
  }
  return bind_query(scope.binding, &scope, link.subselect().select_stmt(),
                    {.recursion_barrier = "a subquery"});
}

ExprList column_refs(const Binding& binding, const BoundQuery& query) {
  ExprList refs;
  for (const QueryColumn& column : query.columns) refs.push_back(binding.columns.ref(column.id));
  return refs;
}

void require_one_column(const BoundQuery& query) {
  if (query.columns.size() != 1) {
    throw SqlError(SqlState::SyntaxError, "subquery must return only one column");
  }
}

// Whether the subquery must run only for rows that reach it, because it can fail or is volatile.
// For any other, a guard would only make the join slower.
bool needs_guard(const Join& join) {
  return subquery_may_raise(join) || is_volatile_plan(join.right()) ||
         (join.type == JoinType::Single && !free_columns(join.right()).empty());
}

ExprList defer_single_join(QueryScope& scope, BoundQuery query) {
  ExprList refs = column_refs(scope.binding, query);
  ColumnList defined;
  for (const QueryColumn& column : query.columns) defined.push_back(column.id);
  defer_subquery(scope, make_join(JoinType::Single, nullptr, std::move(query.plan), {}), defined);
  return refs;
}

ExprPtr defer_mark_join(QueryScope& scope, PlanPtr plan, ExprPtr test) {
  auto join = make_join(JoinType::Mark, nullptr, std::move(plan), {});
  const ColumnId mark = scope.binding.columns.add(TypeId::Bool, "mark");
  join->mark = mark;
  join->mark_test = std::move(test);
  defer_subquery(scope, std::move(join), {mark});
  return scope.binding.columns.ref(mark);
}

ExprPtr negated(const ExprPtr& test) {
  if (!test->is(ExprKind::Compare)) return make_not(test);
  return make_compare(negate(test->op), test->args[0], test->args[1]);
}

// x op ALL (q) is NOT (NOT (x op y) for ANY y of q).
ExprPtr bind_quantified(QueryScope& scope, const pg::SubLink& link) {
  BoundQuery query = bind_inner_query(scope, link);
  const pg::Node& left = link.testexpr();
  ExprList tested = left.has_row_expr() ? bind_row_items(scope, left.row_expr().args())
                                        : ExprList{bind_expr(scope, left)};
  for (ExprPtr& field : tested) field = reusable(scope, field);
  if (tested.size() != query.columns.size()) {
    throw SqlError(SqlState::SyntaxError, "subquery has too {} columns",
                   tested.size() < query.columns.size() ? "many" : "few");
  }
  const std::string_view symbol =
      link.oper_name().empty() ? "=" : operator_symbol(link.oper_name());
  const ExprPtr test = compare_rows(scope, symbol, tested, column_refs(scope.binding, query));
  if (link.sub_link_type() == pg::ANY_SUBLINK) {
    return defer_mark_join(scope, std::move(query.plan), test);
  }
  return make_not(defer_mark_join(scope, std::move(query.plan), negated(test)));
}

ExprPtr bind_array_subquery(QueryScope& scope, const pg::SubLink& link) {
  Binding& binding = scope.binding;
  BoundQuery query = bind_inner_query(scope, link);
  require_one_column(query);
  ResolvedAggregate collect =
      resolve_aggregate("array_agg", column_refs(binding, query), binding.resolve);
  const Type type = collect.function->result_type();
  const ColumnId array =
      binding.columns.add(type, "array", {}, column_collation(type, collect.args));
  auto aggregate = make_node<Aggregate>(std::move(query.plan));
  aggregate->calls.push_back({.column = array,
                              .function = collect.function,
                              .args = std::move(collect.args),
                              .order = std::move(query.order)});
  const ExprList found =
      defer_single_join(scope, {.plan = std::move(aggregate), .columns = {{array, "array"}}});
  const ExprPtr empty = make_constant(Value::of_bytes(TypeId::Unknown, "{}"));
  return make_coalesce({found[0], coerce(empty, type, Coercion::Implicit, binding.resolve)});
}

ExprPtr bind_scalar_subquery(QueryScope& scope, const pg::SubLink& link) {
  BoundQuery query = bind_inner_query(scope, link);
  require_one_column(query);
  scope.subquery_names[&link] = query.columns[0].name;
  scope.binding.set_origin(query.columns[0].id, {});
  return defer_single_join(scope, std::move(query))[0];
}

}  // namespace

void defer_subquery(QueryScope& scope, std::unique_ptr<Join> join, const ColumnList& defined) {
  if (!scope.guards.empty() && needs_guard(*join)) {
    join->conjuncts = {guard_condition(scope)};
  }
  scope.binding.defer(std::move(join), defined);
}

ExprPtr bind_subquery(QueryScope& scope, const pg::SubLink& link) {
  try {
    switch (link.sub_link_type()) {
      case pg::EXISTS_SUBLINK:
        return defer_mark_join(scope, bind_inner_query(scope, link).plan, nullptr);
      case pg::ANY_SUBLINK:
      case pg::ALL_SUBLINK: return bind_quantified(scope, link);
      case pg::ARRAY_SUBLINK: return bind_array_subquery(scope, link);
      default: return bind_scalar_subquery(scope, link);
    }
  } catch (const SqlError& error) {
    throw error.at(link.location());
  }
}

ExprList bind_row_subquery(QueryScope& scope, const pg::SubLink& link) {
  return defer_single_join(scope, bind_inner_query(scope, link));
}

}  // namespace asofdb
