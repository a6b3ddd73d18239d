#include "planner/rules/ties/written_order.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/keys.h"

namespace asofdb {
namespace {

// Each join adds a column. Past this many, the rows are sorted and numbered afresh.
constexpr size_t max_position_columns = 16;

ExprPtr position_constant(size_t position) {
  return make_constant(Value::int8(static_cast<int64_t>(position)));
}

void add_sources(const std::vector<Assignment>& assignments, const ColumnSet& columns,
                 ColumnSet& sources) {
  for (const auto& [column, expr] : assignments) {
    if (columns.contains(column)) add_columns_of(*expr, sources);
  }
}

ColumnSet time_below(const Project& project, const ColumnSet& time) {
  ColumnSet sources;
  add_sources(project.assignments, time, sources);
  return sources;
}

ColumnSet time_below(const Aggregate& aggregate, const ColumnSet& time) {
  ColumnSet sources;
  add_sources(aggregate.keys, time, sources);
  for (const AggregateCall& call : aggregate.calls) {
    if (!time.contains(call.column)) continue;
    for (const ExprPtr& arg : call.args) add_columns_of(*arg, sources);
  }
  return sources;
}

ColumnSet time_below(const UnionAll& all, size_t input, const ColumnSet& time) {
  ColumnSet sources;
  for (size_t i = 0; i < all.input_columns[input].size(); ++i) {
    if (time.contains(all.columns[i])) sources.add(all.input_columns[input][i]);
  }
  return sources;
}

// The position of a group's last row is, column by column, `last(column, 0, tie breakers...)`.
AggregateCall last_position(const ExprList& positions, size_t index, ColumnId result,
                            const ResolveContext& resolve) {
  if (positions.size() == 1) {
    ResolvedAggregate max = resolve_aggregate("max", positions, resolve);
    return {result, std::move(max.function), std::move(max.args)};
  }
  ResolvedAggregate last =
      resolve_aggregate("last", {positions[index], position_constant(0)}, resolve);
  last.args.insert(last.args.end(), positions.begin(), positions.end());
  return {result, last.function->with_tie_breakers(positions.size()), std::move(last.args)};
}

}  // namespace

std::vector<SortKey> PositionColumns::sort_keys(const ColumnTable& table) const {
  std::vector<SortKey> keys;
  for (const ColumnId id : columns) {
    keys.push_back({.expr = table.ref(id), .nulls_first = may_have_nulls});
  }
  return keys;
}

ExprList PositionColumns::tie_breakers(const ColumnTable& table) const {
  ExprList exprs;
  for (const ColumnId id : columns) {
    const ExprPtr position = table.ref(id);
    exprs.push_back(may_have_nulls ? make_coalesce({position, make_constant(Value::int8(-1))})
                                   : position);
  }
  return exprs;
}

void WrittenOrder::within(WithCte& with, const std::function<void()>& body) {
  WithCte* shadowed = std::exchange(ctes_[with.cte], &with);
  body();
  ctes_[with.cte] = shadowed;
}

PositionColumns WrittenOrder::add_positions(PlanPtr& node, const ColumnSet& time) {
  const PositionColumns positions = positions_of(node, time);
  return positions.columns.size() > max_position_columns ? sort_and_number(node, positions)
                                                         : positions;
}

bool WrittenOrder::complete_order_by(PlanNode& node, const ColumnSet& time) {
  if (auto* sort = node.as<Sort>()) {
    for (SortKey& key : add_positions(sort->input(), time).sort_keys(columns_)) {
      sort->keys.push_back(std::move(key));
    }
    return true;
  }
  if (const auto* project = node.as<Project>()) {
    return complete_order_by(*node.input(), time_below(*project, time));
  }
  const bool keeps_order = node.kind == PlanKind::Limit || node.kind == PlanKind::DistinctOn;
  return keeps_order && complete_order_by(*node.input(), time);
}

void WrittenOrder::keep_order_of_scans(PlanNode& node) {
  if (auto* scan = node.as<Scan>()) scan->keeps_written_order = true;
  if (const auto* reader = node.as<CteScan>()) {
    WithCte* with = ctes_[reader->cte];
    if (with && ordered_ctes_.insert(with).second) keep_order_of_scans(*with->left());
  } else if (auto* with = node.as<WithCte>()) {
    within(*with, [&] { keep_order_of_scans(*with->right()); });
  } else if (node.kind == PlanKind::UnionAll ||
             (node.inputs.size() == 1 && node.kind != PlanKind::Sort &&
              node.kind != PlanKind::Aggregate)) {
    for (const PlanPtr& input : node.inputs) keep_order_of_scans(*input);
  }
}

PositionColumns WrittenOrder::positions_of(PlanPtr& node, const ColumnSet& time) {
  switch (node->kind) {
    case PlanKind::Scan: return of_scan(*node->as<Scan>());
    case PlanKind::Modify:
    case PlanKind::FunctionScan: return number_as_they_arrive(node);
    case PlanKind::Values: return of_values(*node->as<Values>());
    case PlanKind::Project: return of_project(*node->as<Project>(), time);
    case PlanKind::ExpandSets: return of_sets(*node->as<ExpandSets>(), time);
    case PlanKind::Aggregate: return of_groups(node, time);
    case PlanKind::Join: return of_join(*node->as<Join>(), time);
    case PlanKind::UnionAll: return of_union(*node->as<UnionAll>(), time);
    case PlanKind::CteScan: return of_cte_scan(node, time);
    case PlanKind::RecursiveUnion: return of_recursion(node);
    // The numbering goes above a LIMIT or DISTINCT ON, which work best right on top of their sort.
    case PlanKind::Sort:
    case PlanKind::Limit:
    case PlanKind::DistinctOn:
      if (complete_order_by(*node, time)) return number_as_they_arrive(node);
      [[fallthrough]];
    case PlanKind::Filter:
    case PlanKind::LockRows:
    case PlanKind::AssignUniqueId:
    case PlanKind::Window:
    case PlanKind::TimeJoin: return add_positions(node->input(), time);
    case PlanKind::WithCte: {
      PositionColumns positions;
      within(*node->as<WithCte>(), [&] { positions = add_positions(node->right(), time); });
      return positions;
    }
    case PlanKind::JoinGraph: break;
  }
  ASOFDB_UNREACHABLE();
}

PositionColumns WrittenOrder::of_scan(Scan& scan) {
  if (!scan.row_id) scan.row_id = columns_.add(TypeId::Int8, "row_id", scan.alias);
  return {{*scan.row_id}};
}

PositionColumns WrittenOrder::of_values(Values& values) {
  if (values.rows.size() <= 1) return {};
  values.columns.push_back(add_position_column());
  for (size_t row = 0; row < values.rows.size(); ++row) {
    values.rows[row].push_back(position_constant(row));
  }
  return {{values.columns.back()}};
}

PositionColumns WrittenOrder::of_project(Project& project, const ColumnSet& time) {
  PositionColumns positions = add_positions(project.input(), time_below(project, time));
  pass_on(project, positions.columns, columns_);
  return positions;
}

PositionColumns WrittenOrder::of_sets(ExpandSets& sets, const ColumnSet& time) {
  PositionColumns positions = add_positions(sets.input(), time);
  if (!sets.ordinality) sets.ordinality = add_position_column();
  positions.columns.push_back(*sets.ordinality);
  return positions;
}

PositionColumns WrittenOrder::of_groups(PlanPtr& node, const ColumnSet& time) {
  if (is_scalar_aggregate(*node)) return {};
  Aggregate& aggregate = *node->as<Aggregate>();
  const ExprList of_rows =
      add_positions(aggregate.input(), time_below(aggregate, time)).tie_breakers(columns_);
  PositionColumns positions;
  for (size_t i = 0; i < of_rows.size(); ++i) {
    positions.columns.push_back(add_position_column());
    aggregate.calls.push_back(
        last_position(of_rows, i, positions.columns.back(), context_.resolve));
  }
  if (aggregate.grouping_sets.empty()) return positions;
  // One row can be the last of a group in every set.
  if (!aggregate.grouping_set) aggregate.grouping_set = columns_.add(TypeId::Int4, "grouping_set");
  positions.columns.push_back(*aggregate.grouping_set);
  return sort_and_number(node, positions);
}

PositionColumns WrittenOrder::of_join(Join& join, const ColumnSet& time) {
  const bool pairs_rows =
      join.type == JoinType::Inner || join.type == JoinType::Left || join.type == JoinType::Full;
  if (!pairs_rows) return add_positions(join.left(), time);
  const bool right_leads = !join.is_dependent && time.intersects(output_set(*join.right())) &&
                           !time.intersects(output_set(*join.left()));
  PlanPtr& leader = right_leads ? join.right() : join.left();
  PlanPtr& follower = right_leads ? join.left() : join.right();
  const bool has_leader_in_every_row =
      join.type == JoinType::Inner || (join.type == JoinType::Left && !right_leads);
  PositionColumns positions = add_positions(leader, time);
  if (has_leader_in_every_row && matches_at_most_once(*follower, join.conjuncts)) return positions;
  const PositionColumns following = add_positions(follower, time);
  positions.columns.insert(positions.columns.end(), following.columns.begin(),
                           following.columns.end());
  positions.may_have_nulls =
      positions.may_have_nulls || following.may_have_nulls || join.type != JoinType::Inner;
  return positions;
}

PositionColumns WrittenOrder::of_union(UnionAll& all, const ColumnSet& time) {
  std::vector<PositionColumns> branches;
  PositionColumns positions;
  size_t width = 0;
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    branches.push_back(add_positions(all.inputs[i], time_below(all, i, time)));
    width = std::max(width, branches[i].columns.size());
    positions.may_have_nulls = positions.may_have_nulls || branches[i].may_have_nulls;
  }
  for (size_t i = 0; i < all.inputs.size(); ++i) {
    ColumnList& own = branches[i].columns;
    own.insert(own.begin(), columns_.add(TypeId::Int8, "branch"));
    std::vector<Assignment> constants{{own[0], position_constant(i)}};
    while (own.size() <= width) {
      constants.push_back({own.emplace_back(add_position_column()), position_constant(0)});
    }
    all.inputs[i] = extend_with(std::move(all.inputs[i]), std::move(constants), columns_);
    all.input_columns[i].insert(all.input_columns[i].end(), own.begin(), own.end());
  }
  positions.columns.push_back(columns_.add(TypeId::Int8, "branch"));
  while (positions.columns.size() <= width) positions.columns.push_back(add_position_column());
  all.columns.insert(all.columns.end(), positions.columns.begin(), positions.columns.end());
  return positions;
}

PositionColumns WrittenOrder::of_cte_scan(PlanPtr& node, const ColumnSet& time) {
  CteScan& scan = *node->as<CteScan>();
  WithCte* with = ctes_[scan.cte];
  if (with == nullptr) return number_as_they_arrive(node);  // the last round of a recursion
  ColumnList& stored = with->stored_columns;
  ColumnList stored_time;
  for (const auto& [id, index] : scan.columns) {
    if (time.contains(id)) stored_time.push_back(stored[index]);
  }
  const auto [known, is_new] = stored_positions_.try_emplace({with, stored_time});
  if (is_new) known->second = add_positions(with->left(), ColumnSet(stored_time));
  PositionColumns positions = known->second;
  for (ColumnId& id : positions.columns) {
    const auto index = static_cast<uint32_t>(std::ranges::find(stored, id) - stored.begin());
    if (index == stored.size()) stored.push_back(id);
    id = add_column_like(id, columns_);
    scan.columns.push_back({id, index});
  }
  return positions;
}

// Rounds follow one another, so it is enough that each arrives in order.
PositionColumns WrittenOrder::of_recursion(PlanPtr& node) {
  for (PlanPtr& term : node->inputs) {
    std::vector<SortKey> keys = add_positions(term, {}).sort_keys(columns_);
    term = make_sort(std::move(term), std::move(keys));
  }
  return number_as_they_arrive(node);
}

PositionColumns WrittenOrder::number_as_they_arrive(PlanPtr& node) {
  if (is_unique_on(*node, {}, NullKeys::AreEqual)) return {};
  return {{number_rows(node, "position", columns_)->column}};
}

PositionColumns WrittenOrder::sort_and_number(PlanPtr& node, const PositionColumns& positions) {
  node = make_sort(std::move(node), positions.sort_keys(columns_));
  return number_as_they_arrive(node);
}

ColumnId WrittenOrder::add_position_column() {
  return columns_.add(TypeId::Int8, "position");
}

}  // namespace asofdb
