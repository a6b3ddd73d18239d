#include "planner/binder/query/from.h"

#include "planner/binder/query/query.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

FromItem bind_derived_table(QueryScope& scope, const pg::RangeSubselect& item) {
  const Override hidden(scope.hides_names, !item.lateral());
  BoundQuery query = bind_query(scope.binding, &scope, item.subquery().select_stmt());
  FromRange& range = add_range(scope, {}, query.columns);
  range.is_subquery = true;
  apply_alias(range, item.alias());
  return {std::move(query.plan), &range, {{&range}}};
}

}  // namespace

FromRange& add_range(QueryScope& scope, std::string alias,
                     const std::vector<QueryColumn>& columns) {
  FromRange& range = scope.ranges.emplace_back(FromRange{.alias = std::move(alias)});
  range.next_column = scope.binding.columns.size();
  range.columns.reserve(columns.size());
  for (const QueryColumn& column : columns) {
    range.columns.push_back({column.name, scope.binding.columns.ref(column.id), &range});
  }
  return range;
}

void apply_alias(FromRange& range, const pg::Alias& alias) {
  if (alias.aliasname().empty()) return;
  range.original_name = std::exchange(range.alias, alias.aliasname());
  range.is_aliased = true;
  if (static_cast<size_t>(alias.colnames_size()) > range.columns.size()) {
    throw SqlError(SqlState::InvalidColumnReference,
                   "table \"{}\" has {} columns available but {} columns specified", range.alias,
                   range.columns.size(), alias.colnames_size());
  }
  for (int i = 0; i < alias.colnames_size(); ++i) {
    range.columns[i].name = string_of(alias.colnames(i));
    range.columns[i].is_aliased = true;
  }
}

void check_distinct_aliases(const Namespace& earlier, const Namespace& added) {
  const auto is_plain_relation = [](const FromRange& r) { return r.relation && !r.is_aliased; };
  for (const VisibleRange& b : added) {
    for (const VisibleRange& a : earlier) {
      if (!a.by_alias || !b.by_alias || a.range->alias != b.range->alias) continue;
      // Different tables of one name, from different schemas, may both appear without an alias.
      if (is_plain_relation(*a.range) && is_plain_relation(*b.range) &&
          a.range->relation != b.range->relation) {
        continue;
      }
      throw SqlError(SqlState::DuplicateAlias, "table name \"{}\" specified more than once",
                     a.range->alias);
    }
  }
}

bool depends_on(const PlanNode& right, const PlanNode& left) {
  return free_columns(right).intersects(output_set(left));
}

FromItem bind_from_item(QueryScope& scope, const pg::Node& item) {
  const DepthGuard guard(scope.binding);
  scope.binding.count_relations(1);
  switch (item.node_case()) {
    case pg::Node::kRangeVar: return bind_named_relation(scope, item.range_var());
    case pg::Node::kRangeSubselect: return bind_derived_table(scope, item.range_subselect());
    case pg::Node::kRangeFunction: return bind_from_function(scope, item.range_function());
    case pg::Node::kJoinExpr: return bind_join(scope, item.join_expr());
    case pg::Node::kRangeTableSample: return bind_table_sample(scope, item.range_table_sample());
    default: throw unsupported("XMLTABLE");
  }
}

PlanPtr bind_from(QueryScope& scope, const NodeList& items, PlanPtr first) {
  if (items.size() > max_plan_depth) throw plan_too_deep_error();
  PlanPtr plan = std::move(first);
  for (const pg::Node& node : items) {
    const size_t references = scope.column_references;
    FromItem item = bind_from_item(scope, node);
    check_distinct_aliases(scope.names, item.names);
    scope.names.insert(scope.names.end(), item.names.begin(), item.names.end());
    if (!plan) {
      plan = std::move(item.plan);
      continue;
    }
    const bool is_lateral = scope.column_references != references && depends_on(*item.plan, *plan);
    auto join = make_join(JoinType::Inner, std::move(plan), std::move(item.plan), {});
    join->is_dependent = is_lateral;
    plan = std::move(join);
  }
  return plan ? std::move(plan) : make_one_row();
}

}  // namespace asofdb
