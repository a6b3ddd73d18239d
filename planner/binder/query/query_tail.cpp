#include "planner/binder/query/query_tail.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"

namespace asofdb {
namespace {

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

bool returns_set(const Binding& binding, const ExprPtr& expr) {
  return std::ranges::any_of(needed_deferred(binding, {expr}), [](const DeferredNode* deferred) {
    return deferred->node->kind == PlanKind::ExpandSets;
  });
}

// Whether the node is a subquery that has a FROM clause and side effects.
bool is_query_with_effects(const DeferredNode* deferred) {
  const auto* join = deferred->node->as<Join>();
  if (!join) return false;
  const auto is_source = [](const PlanNode& node) {
    return node.inputs.empty() && !is_one_row(node);
  };
  const PlanNode& query = *join->inputs.back();
  return any_node(query, is_source) && effects_of_plan(query).changes_state();
}

bool waits_for_sort(const Binding& binding, const ExprPtr& expr, const QueryTail& tail) {
  return is_volatile(*expr) || (tail.count && std::ranges::any_of(needed_deferred(binding, {expr}),
                                                                  is_query_with_effects));
}

// Volatile and set-returning results that are no sort keys are computed after the sort, as in
// PostgreSQL. So nextval numbers the rows in their order, and DISTINCT ON keeps whole sets. So are
// subqueries with side effects that a LIMIT can spare.
std::vector<bool> postponed_targets(const Binding& binding, const ExprList& exprs,
                                    const QueryTail& tail) {
  std::vector<bool> postponed(exprs.size());
  if ((tail.written_order == 0 && tail.locked.empty()) || tail.is_distinct) return postponed;
  const bool sorts_sets = std::ranges::any_of(
      tail.order, [&](const TargetOrder& key) { return returns_set(binding, exprs[key.target]); });
  for (size_t i = 0; i < exprs.size(); ++i) {
    postponed[i] =
        std::ranges::count(tail.order, i, &TargetOrder::target) == 0 &&
        (returns_set(binding, exprs[i]) ? !sorts_sets : waits_for_sort(binding, exprs[i], tail));
  }
  return postponed;
}

// Projects the targets that are not postponed, and what the others will read. Gives each of
// `columns` its id, and returns the assignments that are still to be made.
std::vector<Assignment> project_targets(Binding& binding, PlanPtr& plan, SelectList& list,
                                        const ExprList& exprs, const QueryTail& tail,
                                        std::vector<QueryColumn>& columns) {
  const std::vector<bool> postponed = postponed_targets(binding, exprs, tail);
  ExprList needed_now;
  for (size_t i = 0; i < exprs.size(); ++i) {
    if (!postponed[i]) needed_now.push_back(exprs[i]);
  }
  for (const DeferredNode* deferred : needed_deferred(binding, exprs)) {
    if (deferred->node->kind != PlanKind::Window) continue;
    needed_now.push_back(binding.columns.ref(deferred->column));
  }
  auto project = make_node<Project>(attach_deferred(binding, std::move(plan), needed_now));
  const ColumnSet available = output_set(*project->input());
  ColumnSet passable = available;
  ColumnSet read_later;
  std::vector<Assignment> later;
  for (size_t i = 0; i < exprs.size(); ++i) {
    const ExprPtr& written = list.targets()[i].expr;
    const bool is_passed =
        exprs[i]->is(ExprKind::Column) && passable.contains(exprs[i]->column) &&
        binding.columns[exprs[i]->column].collation ==
            column_collation(written->type, {&written, 1}) &&
        binding.domain_of(*binding.columns.ref(exprs[i]->column)) == binding.domain_of(*written);
    if (is_passed) passable.remove(exprs[i]->column);
    columns[i].id = is_passed ? exprs[i]->column : binding.add_column_for(written, columns[i].name);
    (postponed[i] ? later : project->assignments).push_back({columns[i].id, exprs[i]});
    if (postponed[i]) read_later.add_all(columns_behind(binding, exprs[i]));
  }
  read_later = read_later.intersection(available);
  pass_on(*project, {read_later.begin(), read_later.end()}, binding.columns);
  plan = std::move(project);
  return later;
}

PlanPtr project_postponed(Binding& binding, PlanPtr input, std::vector<Assignment> postponed) {
  if (postponed.empty()) return input;
  ExprList exprs;
  for (const Assignment& result : postponed) exprs.push_back(result.expr);
  return extend_with(attach_deferred(binding, std::move(input), exprs), std::move(postponed),
                     binding.columns);
}

// DISTINCT ON the first `count` keys of the order. Its groups are the same under any collation, so
// they are found by the keys as written, which an index may serve, and are put in order afterwards.
PlanPtr keep_first_of_each(PlanPtr input, const std::vector<SortKey>& written,
                           const std::vector<SortKey>& collated, size_t count) {
  std::vector<SortKey> order = collated;
  std::copy_n(written.begin(), count, order.begin());
  auto distinct = make_node<DistinctOn>(make_sort(std::move(input), order));
  for (size_t i = 0; i < count; ++i) distinct->keys.push_back(written[i].expr);
  if (std::ranges::equal(order, collated, {}, &SortKey::expr, &SortKey::expr)) return distinct;
  order = collated;
  order.resize(count);
  return make_sort(std::move(distinct), std::move(order));
}

// Applies DISTINCT, ORDER BY and DISTINCT ON. Returns the keys that ORDER BY named.
std::vector<SortKey> sort_rows(Binding& binding, PlanPtr& plan,
                               const std::vector<QueryColumn>& columns, const QueryTail& tail) {
  const auto ref = [&](size_t target) { return binding.columns.ref(columns[target].id); };
  if (tail.is_distinct) {
    auto distinct = make_node<Aggregate>(std::move(plan));
    for (size_t i = 0; i < columns.size(); ++i) distinct->keys.push_back({columns[i].id, ref(i)});
    plan = std::move(distinct);
  }
  std::vector<SortKey> order;
  for (const TargetOrder& key : tail.order) {
    order.push_back({ref(key.target), key.descending, key.nulls_first});
  }
  const std::vector<SortKey> written = order;
  order = collated_order(binding, std::move(order));
  plan = tail.distinct_on.empty()
             ? make_sort(std::move(plan), order)
             : keep_first_of_each(std::move(plan), written, order, tail.distinct_on.size());
  order.resize(tail.written_order);
  return order;
}

PlanPtr apply_locks(PlanPtr input, const std::vector<QueryColumn>& columns, const QueryTail& tail) {
  if (tail.locked.empty()) return input;
  auto locking = make_node<LockRows>(std::move(input));
  locking->tables = tail.locked;
  auto address = columns.end() - std::ssize(tail.locked);
  for (LockedTable& table : locking->tables) table.row_address = (address++)->id;
  return locking;
}

PlanPtr apply_limit(Binding& binding, PlanPtr input, const QueryTail& tail,
                    const std::vector<SortKey>& order) {
  ExprList bounds;
  for (const ExprPtr& bound : {tail.count, tail.offset}) {
    if (bound) bounds.push_back(bound);
  }
  if (bounds.empty()) return input;
  if (binding.locks_rows && tail.count) {
    edit_each_node(*input, [](PlanNode& node) {
      if (auto* locking = node.as<LockRows>()) locking->is_limited = true;
    });
  }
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

}  // namespace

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

BoundQuery finish_select(Binding& binding, PlanPtr input, SelectList& list, QueryGrouping* grouping,
                         const QueryTail& tail, bool keeps_untyped) {
  BoundQuery query{std::move(input)};
  ExprList exprs;
  for (SelectTarget& target : list.targets()) {
    QueryColumn& column =
        query.columns.emplace_back(QueryColumn{.name = target.name, .offset = target.offset});
    if (keeps_untyped && target.expr->type.is(TypeId::Unknown)) {
      column.untyped = std::exchange(target.expr, make_constant(Value::null(TypeId::Text)));
    }
    target.expr = with_known_type(binding, target.expr);
    exprs.push_back(grouping ? grouping->regrouped_target(exprs.size(), target.expr) : target.expr);
  }
  std::vector<Assignment> postponed =
      project_targets(binding, query.plan, list, exprs, tail, query.columns);
  query.order = sort_rows(binding, query.plan, query.columns, tail);
  query.plan = apply_locks(std::move(query.plan), query.columns, tail);
  query.plan = project_postponed(binding, std::move(query.plan), std::move(postponed));
  query.plan = apply_limit(binding, std::move(query.plan), tail, query.order);
  query.columns.resize(list.result_count());
  return query;
}

}  // namespace asofdb
