#include "planner/binder/query/query.h"

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/from.h"
#include "planner/binder/query/grouping.h"
#include "planner/binder/query/locking.h"
#include "planner/binder/query/query_tail.h"

namespace asofdb {
namespace {

ExprList bind_filter(QueryScope& scope, const Clause& clause, const pg::Node& condition) {
  const Override in_clause(scope.clause, clause);
  return bind_conjuncts(scope, condition, clause.name);
}

BoundQuery bind_select(QueryScope& scope, const pg::SelectStmt& query, bool keeps_untyped) {
  Binding& binding = scope.binding;
  PlanPtr plan = bind_from(scope, query.from_clause(), nullptr);
  declare_windows(scope, query.window_clause());
  scope.clause = clause::select_list;
  SelectList list(scope, bind_targets(scope, query.target_list()));
  ExprList where;
  if (query.has_where_clause()) where = bind_filter(scope, clause::where, query.where_clause());
  ExprPtr having;
  if (query.has_having_clause()) {
    having = make_and(bind_filter(scope, clause::having, query.having_clause()));
  }
  QueryTail tail = bind_tail(scope, query, list);
  tail.locked = bind_locking(scope, query, *plan, list);
  QueryGrouping grouping(scope, query, list);
  if (scope.reads_working_table && scope.aggregate_calls.count > 0) {
    throw SqlError(SqlState::InvalidRecursion,
                   "aggregate functions are not allowed in a recursive query's recursive term")
        .at(scope.aggregate_calls.last);
  }

  plan = filter_with_deferred(binding, std::move(plan), where);
  const bool is_grouped =
      having || !query.group_clause().empty() || scope.aggregate_calls.count > 0;
  if (is_grouped) plan = grouping.aggregate(std::move(plan));
  if (having) {
    plan = filter_with_deferred(binding, std::move(plan), conjuncts_of(grouping.regrouped(having)));
  }
  plan = grouping.fill_gaps(std::move(plan), where);
  return finish_select(binding, std::move(plan), list, is_grouped ? &grouping : nullptr, tail,
                       keeps_untyped);
}

// ORDER BY and LIMIT of a VALUES list or a set operation.
BoundQuery bind_outer_tail(QueryScope& scope, const pg::SelectStmt& query, BoundQuery rows) {
  if (query.sort_clause().empty() && !query.has_limit_count() && !query.has_limit_offset()) {
    return rows;
  }
  const bool is_values = !query.values_lists().empty();
  FromRange& range = add_range(scope, is_values ? "*VALUES*" : "", rows.columns);
  scope.names = {{.range = &range, .by_alias = is_values}};
  std::vector<SelectTarget> results;
  for (const RangeColumn& column : range.columns) results.push_back({column.expr, column.name});
  SelectList list(scope, std::move(results));
  const QueryTail tail = bind_tail(scope, query, list);
  if (list.targets().size() > list.result_count() &&
      (!is_values || scope.aggregate_calls.count > 0)) {
    throw SqlError(SqlState::FeatureNotSupported, "invalid {} ORDER BY clause",
                   is_values ? "VALUES" : "UNION/INTERSECT/EXCEPT")
        .with_detail("Only result column names can be used, not expressions or functions.")
        .with_hint("Add the expression to every SELECT, or move the query into a FROM clause.")
        .at(list.targets()[list.result_count()].offset);
  }
  return finish_select(scope.binding, std::move(rows.plan), list, nullptr, tail, false);
}

void refuse_unsupported_clauses(const pg::SelectStmt& query, const QueryOptions& options) {
  if (query.has_into_clause() && !options.ignores_into) {
    throw SqlError(SqlState::SyntaxError, "SELECT ... INTO is not allowed here")
        .at(query.into_clause().rel().location());
  }
  if (!query.values_lists().empty()) refuse_locking(query, "VALUES");
  if (query.op() == pg::SETOP_NONE) return;
  for (const pg::SelectStmt* part : {&query, &query.larg(), &query.rarg()}) {
    refuse_locking(*part, "UNION/INTERSECT/EXCEPT");
  }
}

}  // namespace

BoundQuery bind_query(Binding& binding, QueryScope* parent, const pg::SelectStmt& query,
                      const QueryOptions& options) {
  const DepthGuard guard(binding);
  binding.count_relations(1);
  refuse_unsupported_clauses(query, options);
  QueryScope scope(binding, parent);
  scope.recursion_barrier = options.recursion_barrier;
  bind_ctes(scope, query.with_clause());
  BoundQuery bound;
  if (!query.values_lists().empty()) {
    bound = bind_outer_tail(scope, query, bind_values(scope, query.values_lists()));
  } else if (query.op() != pg::SETOP_NONE) {
    bound = bind_outer_tail(scope, query, bind_set_operation(scope, query, options));
  } else {
    bound = bind_select(scope, query, options.keeps_untyped);
  }
  bound.plan = with_ctes(scope, std::move(bound.plan));
  return bound;
}

ExprPtr value_of(const Binding& binding, const QueryColumn& column) {
  return column.untyped ? column.untyped : binding.columns.ref(column.id);
}

}  // namespace asofdb
