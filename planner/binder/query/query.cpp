#include "planner/binder/query/query.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/from.h"
#include "planner/binder/query/grouping.h"
#include "planner/binder/query/select_list.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

struct TargetOrder {
  size_t target;
  bool descending = false;
  bool nulls_first = false;
};

// What follows the select list: DISTINCT, ORDER BY and LIMIT, in terms of its targets.
struct QueryTail {
  std::vector<TargetOrder> order;
  size_t written_order = 0;  // the rest of `order` is there for DISTINCT ON
  bool is_distinct = false;
  std::vector<size_t> distinct_on;
  ExprPtr count;
  ExprPtr offset;
  bool with_ties = false;
};

void bind_order(QueryScope& scope, const NodeList& items, SelectList& list, QueryTail& tail) {
  for (const pg::Node& item : items) {
    const size_t index = list.find_or_add(item.sort_by().node(), "ORDER BY");
    SelectTarget& target = list.targets()[index];
    const SortKey key = make_sort_key(scope.binding, target.expr, item.sort_by());
    target.expr = key.expr;
    if (std::ranges::count(tail.order, index, &TargetOrder::target) == 0) {
      tail.order.push_back({index, key.descending, key.nulls_first});
    }
  }
  tail.written_order = tail.order.size();
}

void bind_distinct_on(QueryScope& scope, const NodeList& items, SelectList& list, QueryTail& tail) {
  for (const pg::Node& item : items) {
    const size_t index = list.find_or_add(item, "DISTINCT ON");
    SelectTarget& target = list.targets()[index];
    target.expr = require_equality(scope.binding, target.expr, start_of(item));
    if (std::ranges::count(tail.distinct_on, index) != 0) continue;
    tail.distinct_on.push_back(index);
    if (std::ranges::count(tail.order, index, &TargetOrder::target) == 0) {
      tail.order.push_back({index});
    }
  }
  for (size_t i = 0; i < tail.distinct_on.size(); ++i) {
    if (std::ranges::count(tail.distinct_on, tail.order[i].target) == 0) {
      throw SqlError(SqlState::InvalidColumnReference,
                     "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
          .at(start_of(items[0]));
    }
  }
}

void bind_distinct_clause(QueryScope& scope, const NodeList& items, SelectList& list,
                          QueryTail& tail) {
  if (items.empty()) return;
  if (items[0].node_case() != pg::Node::NODE_NOT_SET) {
    bind_distinct_on(scope, items, list, tail);
    return;
  }
  tail.is_distinct = true;
  if (list.targets().size() > list.result_count()) {
    throw SqlError(SqlState::InvalidColumnReference,
                   "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
        .at(list.targets()[list.result_count()].offset);
  }
  for (SelectTarget& target : list.targets()) {
    target.expr = require_equality(scope.binding, target.expr, target.offset);
  }
}

ExprPtr bind_row_count(QueryScope& scope, const Clause& clause, const pg::Node& node) {
  return require_type(scope.binding, bind_without_columns(scope, clause, node, clause.name),
                      TypeId::Int8, clause.name, start_of(node));
}

QueryTail bind_tail(QueryScope& scope, const pg::SelectStmt& query, SelectList& list) {
  QueryTail tail;
  bind_order(scope, query.sort_clause(), list, tail);
  bind_distinct_clause(scope, query.distinct_clause(), list, tail);
  if (query.has_limit_offset()) {
    tail.offset = bind_row_count(scope, clause::offset, query.limit_offset());
  }
  if (query.has_limit_count())
    tail.count = bind_row_count(scope, clause::limit, query.limit_count());
  tail.with_ties = query.limit_option() == pg::LIMIT_OPTION_WITH_TIES;
  if (tail.with_ties && query.limit_count().a_const().isnull()) {
    throw SqlError(SqlState::InvalidRowCountInLimitClause,
                   "row count cannot be null in FETCH FIRST ... WITH TIES clause");
  }
  return tail;
}

// Computes the targets, in terms of the grouping if there is one, and returns them as columns.
std::vector<QueryColumn> project_targets(Binding& binding, PlanPtr& plan, SelectList& list,
                                         QueryGrouping* grouping, bool keeps_untyped) {
  std::vector<QueryColumn> columns;
  ExprList exprs;
  for (SelectTarget& target : list.targets()) {
    columns.push_back({.name = target.name, .offset = target.offset});
    if (keeps_untyped && target.expr->type.is(TypeId::Unknown)) {
      columns.back().untyped = std::exchange(target.expr, make_constant(Value::null(TypeId::Text)));
    }
    target.expr = with_known_type(binding, target.expr);
    exprs.push_back(grouping ? grouping->regrouped(target.expr) : target.expr);
  }
  plan = attach_deferred(binding, std::move(plan), exprs);
  ColumnSet passable = output_set(*plan);
  std::vector<Assignment> assignments;
  for (size_t i = 0; i < exprs.size(); ++i) {
    const bool is_passed = exprs[i]->is(ExprKind::Column) && passable.contains(exprs[i]->column);
    if (is_passed) passable.remove(exprs[i]->column);
    columns[i].id = is_passed ? exprs[i]->column
                              : binding.add_column_for(list.targets()[i].expr, columns[i].name);
    assignments.push_back({columns[i].id, exprs[i]});
  }
  plan = make_project(std::move(plan), std::move(assignments));
  return columns;
}

// Takes the volatile results that are no sort keys out of the projection, which passes on what they
// read instead. Computed after the sort, nextval numbers the rows in their order.
std::vector<Assignment> postpone_volatile_results(Binding& binding, Project& project,
                                                  const QueryTail& tail) {
  std::vector<Assignment> postponed;
  if (tail.order.empty() || tail.is_distinct || !tail.distinct_on.empty()) return postponed;
  std::vector<Assignment> kept;
  ColumnSet read;
  for (size_t i = 0; i < project.assignments.size(); ++i) {
    const Assignment& result = project.assignments[i];
    const bool waits =
        is_volatile(*result.expr) && std::ranges::count(tail.order, i, &TargetOrder::target) == 0;
    (waits ? postponed : kept).push_back(result);
    if (waits) add_columns_of(*result.expr, read);
  }
  if (postponed.empty()) return postponed;
  project.assignments = std::move(kept);
  read = read.intersection(output_set(*project.input()));
  pass_on(project, {read.begin(), read.end()}, binding.columns);
  return postponed;
}

PlanPtr apply_limit(Binding& binding, PlanPtr input, const QueryTail& tail,
                    const std::vector<SortKey>& order) {
  ExprList bounds;
  for (const ExprPtr& bound : {tail.count, tail.offset}) {
    if (bound) bounds.push_back(bound);
  }
  if (bounds.empty()) return input;
  auto limit = make_node<Limit>(std::move(input));
  limit->count = tail.count;
  limit->offset = tail.offset;
  for (size_t i = 0; tail.with_ties && i < order.size(); ++i) {
    limit->tie_keys.push_back(order[i].expr);
  }
  if (needed_deferred(binding, bounds).empty()) return limit;
  // The bounds come from subqueries, whose one row the limited query then depends on.
  auto join = make_join(JoinType::Inner, attach_deferred(binding, make_one_row(), bounds),
                        std::move(limit), {});
  join->is_dependent = true;
  return make_sort(std::move(join), order);
}

// `plan` is the projection of the targets.
BoundQuery apply_tail(Binding& binding, PlanPtr plan, std::vector<QueryColumn> columns,
                      size_t result_count, const QueryTail& tail) {
  const auto ref = [&](size_t target) { return binding.columns.ref(columns[target].id); };
  std::vector<Assignment> postponed =
      postpone_volatile_results(binding, *plan->as<Project>(), tail);
  if (tail.is_distinct) {
    auto distinct = make_node<Aggregate>(std::move(plan));
    for (size_t i = 0; i < columns.size(); ++i) distinct->keys.push_back({columns[i].id, ref(i)});
    plan = std::move(distinct);
  }
  std::vector<SortKey> order;
  for (const TargetOrder& key : tail.order) {
    order.push_back({ref(key.target), key.descending, key.nulls_first});
  }
  plan = make_sort(std::move(plan), order);
  if (!postponed.empty())
    plan = extend_with(std::move(plan), std::move(postponed), binding.columns);
  if (!tail.distinct_on.empty()) {
    auto distinct = make_node<DistinctOn>(std::move(plan));
    for (const size_t target : tail.distinct_on) distinct->keys.push_back(ref(target));
    plan = std::move(distinct);
  }
  order.resize(tail.written_order);
  plan = apply_limit(binding, std::move(plan), tail, order);
  columns.resize(result_count);
  return {std::move(plan), std::move(columns), std::move(order)};
}

ExprList bind_conjuncts(QueryScope& scope, const Clause& clause, const pg::Node& condition) {
  const Override in_clause(scope.clause, clause);
  return conjuncts_of(bind_condition(scope, condition, clause.name));
}

BoundQuery bind_select(QueryScope& scope, const pg::SelectStmt& query, bool keeps_untyped) {
  Binding& binding = scope.binding;
  PlanPtr plan = bind_from(scope, query.from_clause(), nullptr);
  declare_windows(scope, query.window_clause());
  scope.clause = clause::select_list;
  SelectList list(scope, bind_targets(scope, query.target_list()));
  ExprList where;
  if (query.has_where_clause()) where = bind_conjuncts(scope, clause::where, query.where_clause());
  ExprPtr having;
  if (query.has_having_clause()) {
    having = make_and(bind_conjuncts(scope, clause::having, query.having_clause()));
  }
  const QueryTail tail = bind_tail(scope, query, list);
  QueryGrouping grouping(scope, query, list);

  plan = filter_with_deferred(binding, std::move(plan), where);
  const bool is_grouped =
      having || !query.group_clause().empty() || scope.aggregate_calls.count > 0;
  if (is_grouped) plan = grouping.aggregate(std::move(plan));
  if (having) {
    plan = filter_with_deferred(binding, std::move(plan), conjuncts_of(grouping.regrouped(having)));
  }
  std::vector<QueryColumn> columns =
      project_targets(binding, plan, list, is_grouped ? &grouping : nullptr, keeps_untyped);
  return apply_tail(binding, std::move(plan), std::move(columns), list.result_count(), tail);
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
  std::vector<QueryColumn> columns =
      project_targets(scope.binding, rows.plan, list, nullptr, false);
  return apply_tail(scope.binding, std::move(rows.plan), std::move(columns), list.result_count(),
                    tail);
}

void refuse_unsupported_clauses(const pg::SelectStmt& query, const QueryOptions& options) {
  if (query.has_into_clause() && !options.ignores_into) {
    throw SqlError(SqlState::SyntaxError, "SELECT ... INTO is not allowed here")
        .at(query.into_clause().rel().location());
  }
  if (!query.locking_clause().empty()) {
    throw unsupported("SELECT with FOR UPDATE or FOR SHARE")
        .with_hint("Locks are taken on whole tables. Use LOCK TABLE.");
  }
}

}  // namespace

BoundQuery bind_query(Binding& binding, QueryScope* parent, const pg::SelectStmt& query,
                      const QueryOptions& options) {
  const DepthGuard guard(binding);
  binding.count_relations(1);
  refuse_unsupported_clauses(query, options);
  QueryScope scope(binding, parent);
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
