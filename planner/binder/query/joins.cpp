#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/expression/names.h"
#include "planner/binder/query/from.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// The columns that USING or NATURAL merges.
struct MergedColumns {
  std::vector<std::string> names;
  std::vector<ColumnPair> pairs;
};

JoinType join_type_of(const pg::JoinExpr& join) {
  switch (join.jointype()) {
    case pg::JOIN_LEFT: return JoinType::Left;
    case pg::JOIN_RIGHT: return JoinType::Right;
    case pg::JOIN_FULL: return JoinType::Full;
    default: return JoinType::Inner;
  }
}

std::vector<std::string> merged_names(const pg::JoinExpr& join, const FromRange& left,
                                      const FromRange& right) {
  std::vector<std::string> names;
  for (const pg::Node& name : join.using_clause()) names.push_back(string_of(name));
  for (size_t i = 0; join.is_natural() && i < left.columns.size(); ++i) {
    const std::string& name = left.columns[i].name;
    if (std::ranges::count(right.columns, name, &RangeColumn::name) != 0) names.push_back(name);
  }
  return names;
}

ExprPtr using_column(QueryScope& scope, const FromRange& range, const std::string& name,
                     std::string_view side) {
  const auto count = std::ranges::count(range.columns, name, &RangeColumn::name);
  if (count == 0) {
    throw SqlError(SqlState::UndefinedColumn,
                   "column \"{}\" specified in USING clause does not exist in {} table", name,
                   side);
  }
  if (count > 1) {
    throw SqlError(SqlState::AmbiguousColumn,
                   "common column name \"{}\" appears more than once in {} table", name, side);
  }
  const RangeColumn& column = *std::ranges::find(range.columns, name, &RangeColumn::name);
  use_column(scope.binding, column);
  if (scope.binding.notes) {
    scope.binding.notes->using_columns.push_back(describe_column(scope, range, column));
  }
  return column.expr;
}

MergedColumns find_merged_columns(QueryScope& scope, const pg::JoinExpr& join,
                                  const FromRange& left, const FromRange& right) {
  MergedColumns merged{merged_names(join, left, right)};
  for (auto name = merged.names.begin(); name != merged.names.end(); ++name) {
    if (std::find(merged.names.begin(), name, *name) != name) {
      throw SqlError(SqlState::DuplicateColumn,
                     "column name \"{}\" appears more than once in USING clause", *name);
    }
    ExprPtr left_column = using_column(scope, left, *name, "left");
    merged.pairs.emplace_back(std::move(left_column), using_column(scope, right, *name, "right"));
  }
  if (join.is_natural() && scope.binding.notes) {
    scope.binding.notes->natural_joins.push_back({&join, merged.names});
  }
  return merged;
}

ExprPtr merged_value(Binding& binding, JoinType type, const ColumnPair& pair) {
  ExprList values = {pair.first, pair.second};
  const Type common = unify_types(binding, values, "JOIN/USING");
  if (type == JoinType::Full) return make_coalesce(std::move(values));
  const auto is_uncast = [&](const ExprPtr& value) {
    // Microseconds reach further than nanoseconds, so such a time keeps its type.
    if (value->type.id != common.id) return value->type.oid() == common.oid();
    return value->type.is_array == common.is_array && value->type.typmod == common.typmod;
  };
  const bool takes_right =
      type == JoinType::Right ||
      (type == JoinType::Inner && !is_uncast(pair.first) && is_uncast(pair.second));
  const ExprPtr& column = takes_right ? pair.second : pair.first;
  return is_uncast(column) ? column : values[takes_right ? 1 : 0];
}

std::vector<RangeColumn> joined_columns(Binding& binding, JoinType type,
                                        const MergedColumns& merged, const FromRange& left,
                                        const FromRange& right) {
  std::vector<RangeColumn> columns;
  for (size_t i = 0; i < merged.names.size(); ++i) {
    columns.push_back({merged.names[i], merged_value(binding, type, merged.pairs[i])});
  }
  for (const FromRange* side : {&left, &right}) {
    for (const RangeColumn& column : side->columns) {
      if (std::ranges::count(merged.names, column.name) == 0) columns.push_back(column);
    }
  }
  return columns;
}

// The distinct combinations of the `read` columns for which the join's whole condition holds, in a
// copy of its inputs, and `marker`, which is true.
PlanPtr matching_pairs(Binding& binding, const Join& join, const ExprList& late,
                       const ColumnList& read, ColumnId marker) {
  PlanPtr inner =
      make_join(JoinType::Inner, copy_plan(join.left()), copy_plan(join.right()), join.conjuncts);
  auto pairs = make_node<Aggregate>(filter_with_deferred(binding, std::move(inner), late));
  pairs->keys = pass_through(read, binding.columns);
  pairs->keys.push_back({marker, make_bool(true)});
  const auto has_equality = [&](ColumnId id) { return binding.columns[id].type.is_orderable(); };
  if (is_volatile_plan(*pairs) || !std::ranges::all_of(read, has_equality)) {
    throw unsupported("a subquery over both sides of a FULL JOIN that is volatile or reads json");
  }
  return pairs;
}

// left FULL JOIN right  =>  (left LEFT JOIN matching pairs) FULL JOIN right, both by value.
PlanPtr full_join_through_pairs(Binding& binding, std::unique_ptr<Join> join,
                                const ExprList& late) {
  const ColumnSet condition =
      columns_behind(binding, make_and({make_and(join->conjuncts), make_and(late)}));
  const ColumnSet left = output_set(*join->left());
  ColumnSet both = output_set(*join->right());
  both.add_all(left);
  both = both.intersection(condition);
  const ColumnId marker = binding.columns.add(TypeId::Bool, "is_pair");
  ColumnMap renamed;
  PlanPtr pairs = binding.clone(
      *matching_pairs(binding, *join, late, {both.begin(), both.end()}, marker), renamed);
  ExprList left_conjuncts;
  join->conjuncts = {binding.columns.ref(renamed.at(marker))};
  for (const ColumnId id : both) {
    (left.contains(id) ? left_conjuncts : join->conjuncts)
        .push_back(make_compare(CompareOp::NotDistinct, binding.columns.ref(id),
                                binding.columns.ref(renamed.at(id))));
  }
  join->left() = make_join(JoinType::Left, std::move(join->left()), std::move(pairs),
                           std::move(left_conjuncts));
  return join;
}

// Conjuncts with a subquery that reads both sides cannot be tested within the join.
PlanPtr join_with_late_conjuncts(Binding& binding, std::unique_ptr<Join> join,
                                 const ExprList& late) {
  if (join->type == JoinType::Inner) return filter_with_deferred(binding, std::move(join), late);
  if (join->type == JoinType::Full) return full_join_through_pairs(binding, std::move(join), late);
  // An outer join becomes a dependent one, whose nullable side is filtered for each row of the
  // other.
  PlanPtr& optional = join->type == JoinType::Left ? join->right() : join->left();
  ExprList conjuncts = std::exchange(join->conjuncts, {});
  conjuncts.insert(conjuncts.end(), late.begin(), late.end());
  optional = filter_with_deferred(binding, std::move(optional), conjuncts);
  if (join->type == JoinType::Right) std::swap(join->left(), join->right());
  join->type = JoinType::Left;
  join->is_dependent = true;
  return join;
}

PlanPtr bind_ordinary_join(QueryScope& scope, const pg::JoinExpr& syntax,
                           std::unique_ptr<Join> join, const MergedColumns& merged) {
  Binding& binding = scope.binding;
  ExprList conjuncts;
  if (syntax.has_quals()) conjuncts = bind_conjuncts(scope, syntax.quals(), "JOIN/ON");
  for (const auto& [left, right] : merged.pairs) {
    conjuncts.push_back(resolve_comparison(CompareOp::Equal, left, right, binding.resolve));
  }
  return join_on(binding, std::move(join), conjuncts);
}

// Tells ranges [begin, end) of the scope that they may be replaced by NULLs at `input`.
void mark_nullable(QueryScope& scope, size_t begin, size_t end, PlanPtr& input) {
  auto range = std::prev(scope.ranges.end(), static_cast<ptrdiff_t>(scope.ranges.size() - begin));
  for (size_t i = begin; i < end; ++i, ++range) {
    if (!range->nullable_input) range->nullable_input = &input;
  }
}

// The left side's ranges are [first, middle), and the right side's follow.
void mark_nullable_sides(QueryScope& scope, JoinType type, size_t first, size_t middle,
                         PlanNode& join) {
  if (type == JoinType::Left || type == JoinType::Full) {
    mark_nullable(scope, middle, scope.ranges.size(), join.right());
  }
  if (type == JoinType::Right || type == JoinType::Full) {
    const bool was_swapped = join.as<Join>()->type == JoinType::Left;
    mark_nullable(scope, first, middle, was_swapped ? join.right() : join.left());
  }
}

FromItem bind_right_side(QueryScope& scope, const pg::JoinExpr& join, const Namespace& left_names) {
  const size_t outer_names = scope.names.size();
  for (VisibleRange visible : left_names) {
    visible.is_usable = join.jointype() == pg::JOIN_INNER || join.jointype() == pg::JOIN_LEFT;
    scope.names.push_back(visible);
  }
  FromItem right = bind_from_item(scope, join.rarg());
  scope.names.resize(outer_names);
  return right;
}

// What can be named above the join.
Namespace names_above_join(QueryScope& scope, const pg::JoinExpr& join, FromRange& joined,
                           Namespace names, size_t merged_count) {
  if (join.has_join_using_alias()) {
    FromRange& merged = scope.ranges.emplace_back(
        FromRange{.alias = join.join_using_alias().aliasname(),
                  .is_aliased = true,
                  .columns = {joined.columns.begin(),
                              joined.columns.begin() + static_cast<ptrdiff_t>(merged_count)}});
    check_distinct_aliases(names, {{&merged}});
    names.push_back({&merged});
  }
  apply_alias(joined, join.alias());
  if (joined.is_aliased) return {{&joined}};
  std::erase_if(names, [](const VisibleRange& visible) { return !visible.by_alias; });
  for (VisibleRange& visible : names) visible.by_column = false;
  names.push_back({.range = &joined, .by_alias = false});
  return names;
}

}  // namespace

void attach_to_sides(Binding& binding, const ExprList& exprs, PlanPtr& left, PlanPtr& right) {
  for (const DeferredNode* deferred : needed_deferred(binding, exprs)) {
    const ExprPtr result = binding.columns.ref(deferred->column);
    const ColumnSet columns = columns_behind(binding, result);
    const bool reads_left = columns.intersects(output_set(*left));
    if (reads_left && columns.intersects(output_set(*right))) continue;
    PlanPtr& side = reads_left ? left : right;
    side = attach_deferred(binding, std::move(side), {result});
  }
}

PlanPtr join_on(Binding& binding, std::unique_ptr<Join> join, const ExprList& conjuncts) {
  if (join->type != JoinType::Inner) {
    attach_to_sides(binding, conjuncts, join->left(), join->right());
  }
  ExprList late;
  for (const ExprPtr& conjunct : conjuncts) {
    (needed_deferred(binding, {conjunct}).empty() ? join->conjuncts : late).push_back(conjunct);
  }
  return late.empty() ? std::move(join) : join_with_late_conjuncts(binding, std::move(join), late);
}

FromItem bind_join(QueryScope& scope, const pg::JoinExpr& join) {
  Binding& binding = scope.binding;
  const JoinType type = join_type_of(join);
  const size_t first_range = scope.ranges.size();
  FromItem left = bind_from_item(scope, join.larg());
  const size_t middle_range = scope.ranges.size();
  const size_t references = scope.column_references;
  FromItem right = bind_right_side(scope, join, left.names);
  const bool is_lateral =
      scope.column_references != references && depends_on(*right.plan, *left.plan);
  check_distinct_aliases(left.names, right.names);
  Namespace names = std::move(left.names);
  names.insert(names.end(), right.names.begin(), right.names.end());

  const Override only_both_sides(scope.names, names);
  const Override in_condition(scope.clause, clause::join_condition);
  const MergedColumns merged = find_merged_columns(scope, join, *left.range, *right.range);
  const AsofClause* asof = binding.source->asof_clause(join);
  std::vector<RangeColumn> columns =
      joined_columns(binding, asof ? JoinType::Left : type, merged, *left.range, *right.range);
  PlanPtr plan;
  if (asof) {
    if (is_lateral) throw unsupported("a LATERAL right side of an ASOF join").at(asof->offset);
    plan = bind_asof_join(scope, join, *asof, std::move(left.plan), std::move(right.plan),
                          merged.pairs);
  } else {
    auto node = make_join(type, std::move(left.plan), std::move(right.plan), {});
    node->is_dependent = is_lateral;
    plan = bind_ordinary_join(scope, join, std::move(node), merged);
  }
  mark_nullable_sides(scope, type, first_range, middle_range, *plan);
  FromRange& joined = scope.ranges.emplace_back(FromRange{.columns = std::move(columns)});
  return {std::move(plan), &joined,
          names_above_join(scope, join, joined, std::move(names), merged.names.size())};
}

}  // namespace asofdb
