#include "planner/estimate/estimator.h"

#include <algorithm>

#include "functions/check_cancellation.h"
#include "planner/estimate/graph_model.h"
#include "planner/estimate/join_estimates.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/table_function.h"
#include "planner/plan/time_join_node.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

constexpr double assumed_recursion_rounds = 10;
constexpr double assumed_set_rows = 100;

std::optional<double> constant_number(const ExprPtr& expr) {
  return expr && expr->is(ExprKind::Constant) ? position_of(expr->value) : std::nullopt;
}

double rows_of_inputs(const PlanNode& node) {
  double rows = 0;
  for (const PlanPtr& input : node.inputs) rows += input->estimated_rows;
  return rows;
}

}  // namespace

void Estimator::estimate_all(PlanPtr& root, const Rewriter& rewrite) {
  for (size_t i = 0; i < root->inputs.size(); ++i) {
    estimate_all(root->inputs[i], rewrite);
    if (i > 0) continue;
    const double rows = root->left()->estimated_rows;
    if (const auto* with = root->as<WithCte>()) ctes_[with->cte] = {with->stored_columns, rows};
    if (const auto* recursion = root->as<RecursiveUnion>()) {
      ctes_[recursion->cte] = {recursion->input_columns[0], rows};
    }
    if (const auto* modify = root->as<Modify>(); modify && root->inputs.size() > 1) {
      ctes_[modify->on_conflict->pairs_cte] = {{}, std::min<double>(rows, max_batch_rows)};
    }
  }
  if (!rewrite || !rewrite(root)) estimate(*root);
}

void Estimator::estimate(PlanNode& node) {
  const Outcome outcome = outcome_of(node);
  node.estimated_rows = is_empty_relation(node) ? 0 : clamp_rows(outcome.rows);
  node.estimated_cost = outcome.own_cost;
  for (const PlanPtr& input : node.inputs) node.estimated_cost += input->estimated_cost;
}

Estimator::Outcome Estimator::outcome_of(const PlanNode& node) {
  double rows = rows_of_inputs(node);
  switch (node.kind) {
    case PlanKind::Scan: return of_scan(*node.as<Scan>());
    case PlanKind::CteScan: return of_cte_scan(*node.as<CteScan>());
    case PlanKind::Filter: return of_filter(*node.as<Filter>());
    case PlanKind::Project: return of_project(*node.as<Project>());
    case PlanKind::ExpandSets: return of_sets(*node.as<ExpandSets>());
    case PlanKind::Aggregate: return of_aggregate(*node.as<Aggregate>());
    case PlanKind::Limit: return of_limit(*node.as<Limit>());
    case PlanKind::Join: return of_join(*node.as<Join>());
    case PlanKind::UnionAll: return of_union(*node.as<UnionAll>());
    case PlanKind::TimeJoin: {
      if (const auto* range = node.as<RangeJoin>()) return of_range_join(*range);
      assume_distinct(node, node.left().estimated_rows);
      const auto* asof = node.as<AsofJoin>();
      return {node.left().estimated_rows * (asof ? asof->limit : 1), aggregate_cost(rows, 0)};
    }
    case PlanKind::WithCte:
      return {node.right().estimated_rows, values_cost(node.left().estimated_rows)};
    case PlanKind::DistinctOn:
      return {columns_.combinations(node.as<DistinctOn>()->keys, rows), values_cost(rows)};
    case PlanKind::Sort: {
      const double kept = std::min<double>(rows, node.as<Sort>()->top.value_or(UINT64_MAX));
      return {kept, sort_cost(rows, kept)};
    }
    case PlanKind::JoinGraph: {
      const double joined = GraphModel(*node.as<JoinGraph>(), columns_).rows();
      for (const PlanPtr& input : node.inputs) {
        columns_.thin_out(output_columns(*input), input->estimated_rows, joined);
      }
      return {joined, join_cost({JoinType::Inner, rows, 0, joined})};
    }
    case PlanKind::Window: assume_distinct(node, rows); return {rows, sort_cost(rows, rows)};
    case PlanKind::FunctionScan: rows = node.as<FunctionScan>()->function->estimated_rows(); break;
    case PlanKind::Values: rows = node.as<Values>()->rows.size(); break;
    case PlanKind::RecursiveUnion: rows *= assumed_recursion_rounds; break;
    case PlanKind::LockRows:
    case PlanKind::AssignUniqueId:
    case PlanKind::Modify: break;
  }
  assume_distinct(node, rows);
  return {rows, values_cost(rows)};
}

void Estimator::assume_distinct(const PlanNode& node, double rows) {
  const ColumnList defined = columns_defined(node);
  rows = clamp_rows(rows);
  for (const ColumnId id : defined) {
    columns_[id] = {.distinct = rows, .domain = rows, .source_rows = rows, .source = defined[0]};
  }
}

double Estimator::stored_rows(const Scan& scan) const {
  return rows_.of(scan)->live_rows();
}

Estimator::Outcome Estimator::of_scan(const Scan& scan) {
  const TableSnapshot* table = rows_.of(scan).get();
  const double stored = table->live_rows();
  assume_distinct(scan, stored);
  const ColumnSet tested = columns_read(scan);
  for (const auto* list : {&scan.columns, &scan.filter_columns}) {
    for (const auto& [id, index] : *list) {
      const auto [known, is_new] = stored_columns_.try_emplace({table, index});
      if (is_new) {
        known->second = estimate_stored_column(*table, index, in_detail_ || tested.contains(id));
      }
      known->second.stored = &known->second;
      known->second.source = columns_[id].source;
      columns_[id] = known->second;
    }
  }
  double rows = stored;
  double visited = stored;
  if (!scan.filters.empty()) {
    // Each of these three sorts the filters' lists, which may be long.
    const RowBounds bounds = bounds_of(scan);
    check_cancellation(context_.function_context);
    rows = std::clamp(stored * columns_.selectivity(scan.filters), bounds.low, bounds.high);
    check_cancellation(context_.function_context);
    columns_.restrict_by(scan.filters);
    visited *= scan.filters.size();
  }
  if (scan.sample) rows *= constant_number(scan.sample->percent).value_or(100) / 100;
  columns_.thin_out(output_columns(scan), stored, clamp_rows(rows));
  return {rows, values_cost(visited + clamp_rows(rows) * scan.columns.size())};
}

RowBounds Estimator::bounds_of(const Scan& scan) {
  const TableSnapshot* table = rows_.of(scan).get();
  for (const KnownScan& known : known_scans_) {
    if (known.table == table && known.filters == scan.filters) return known.bounds;
  }
  known_scans_.push_back(
      {table, scan.filters, bound_scan_rows(scan, *table, in_detail_, context_.function_context)});
  return known_scans_.back().bounds;
}

Estimator::Outcome Estimator::of_cte_scan(const CteScan& scan) {
  const StoredRows& stored = ctes_.at(scan.cte);
  if (stored.columns.empty()) {
    assume_distinct(scan, stored.rows);
    return {stored.rows, values_cost(stored.rows)};
  }
  for (const auto& [id, index] : scan.columns) {
    ColumnEstimate column = columns_[stored.columns[index]];
    column.source_rows = stored.rows;
    column.source = scan.columns[0].id;
    columns_[id] = column;
  }
  return {stored.rows, values_cost(stored.rows)};
}

Estimator::Outcome Estimator::of_filter(const Filter& filter) {
  const double before = filter.input().estimated_rows;
  const double rows = clamp_rows(before * columns_.selectivity(filter.conjuncts));
  columns_.restrict_by(filter.conjuncts);
  columns_.thin_out(output_columns(filter), before, rows);
  return {rows, values_cost(before * filter.conjuncts.size())};
}

Estimator::Outcome Estimator::of_project(const Project& project) {
  const double rows = project.input().estimated_rows;
  double computed = 0;
  for (const auto& [id, expr] : project.assignments) {
    columns_[id] = columns_.of(*expr);
    if (!expr->is(ExprKind::Column)) computed += rows;
  }
  return {rows, values_cost(computed)};
}

Estimator::Outcome Estimator::of_sets(const ExpandSets& sets) {
  double per_row = 1;
  for (const SetCall& call : sets.calls) {
    std::vector<const Value*> args;
    for (const ExprPtr& arg : call.args) {
      args.push_back(arg->is(ExprKind::Constant) ? &arg->value : nullptr);
    }
    const auto& estimate = call.function->estimate_rows;
    per_row = std::max(per_row, estimate ? estimate(args) : assumed_set_rows);
  }
  const double rows = clamp_rows(sets.input().estimated_rows * per_row);
  assume_distinct(sets, rows);
  return {rows, values_cost(rows)};
}

Estimator::Outcome Estimator::of_aggregate(const Aggregate& aggregate) {
  const double before = aggregate.input().estimated_rows;
  ExprList keys;
  std::vector<ColumnEstimate> key_estimates;
  for (const Assignment& key : aggregate.keys) {
    keys.push_back(key.expr);
    key_estimates.push_back(columns_.of(*key.expr));
  }
  double groups = aggregate.grouping_sets.empty() ? columns_.combinations(keys, before) : 0;
  for (const std::vector<uint32_t>& set : aggregate.grouping_sets) {
    ExprList members;
    for (const uint32_t index : set) members.push_back(keys[index]);
    groups += columns_.combinations(members, before);
  }
  assume_distinct(aggregate, groups);
  for (size_t i = 0; i < keys.size(); ++i) {
    ColumnEstimate& key = key_estimates[i];
    key.distinct = std::min(key.distinct, groups);
    key.source_rows = groups;
    key.source = aggregate.keys[0].column;
    columns_[aggregate.keys[i].column] = key;
  }
  const double passes = std::max<double>(aggregate.grouping_sets.size(), 1);
  const double grouping = keys.empty() ? 0 : aggregate_cost(before * passes, groups);
  return {groups, grouping + values_cost(before * aggregate.calls.size())};
}

Estimator::Outcome Estimator::of_limit(const Limit& limit) {
  const double before = limit.input().estimated_rows;
  const double rest = before - constant_number(limit.offset).value_or(0);
  const double rows = clamp_rows(std::min(rest, constant_number(limit.count).value_or(rest)));
  columns_.thin_out(output_columns(limit), before, rows);
  return {rows, 0};
}

void Estimator::narrow_keys(const std::vector<EquatedColumns>& keys, JoinType type) {
  const auto narrow = [&](const Expr& key, const ColumnEstimate& other, bool is_semi_joined) {
    if (!key.is(ExprKind::Column)) return;
    ColumnEstimate& column = columns_[key.column];
    column.distinct = std::min(column.distinct, other.distinct);
    if (is_semi_joined) column.matched_with = other.stored;
  };
  for (const EquatedColumns& key : keys) {
    const ColumnEstimate left = columns_.of(*key.left);
    narrow(*key.left, columns_.of(*key.right), type == JoinType::Semi);
    narrow(*key.right, left, type == JoinType::RightSemi);
  }
}

Estimator::Outcome Estimator::of_join(const Join& join) {
  const double left = join.left().estimated_rows;
  const double right = join.right().estimated_rows;
  const JoinCondition condition(join);
  const double tested_pairs =
      condition.others.empty() ? 0 : left * right * columns_.key_selectivity(condition.keys);
  JoinCondition reversed = condition;
  for (EquatedColumns& key : reversed.keys) std::swap(key.left, key.right);
  const auto from_left = [&](JoinType type) {
    return left * rows_per_left_row(type, condition, right, columns_);
  };
  const auto from_right = [&](JoinType type) {
    return right * rows_per_left_row(type, reversed, left, columns_);
  };
  double rows = 0;
  switch (join.type) {
    case JoinType::Right: rows = from_right(JoinType::Left); break;
    case JoinType::RightSemi: rows = from_right(JoinType::Semi); break;
    case JoinType::RightAnti: rows = from_right(JoinType::Anti); break;
    case JoinType::Full:
      rows = std::max(from_left(JoinType::Left), from_right(JoinType::Left));
      break;
    default: rows = from_left(join.type);
  }
  rows = clamp_rows(join.planned_rows.value_or(rows));
  const JoinType type = join.type;
  const bool is_matching =
      type == JoinType::Inner || type == JoinType::Semi || type == JoinType::RightSemi;
  const double kept_left = is_matching ? clamp_rows(from_left(JoinType::Semi)) : left;
  const double kept_right = is_matching ? clamp_rows(from_right(JoinType::Semi)) : right;

  columns_.thin_out(output_columns(join.left()), left, std::min(kept_left, rows));
  columns_.thin_out(output_columns(join.right()), right, std::min(kept_right, rows));
  if (is_matching) narrow_keys(condition.keys, type);
  if (type == JoinType::Mark) columns_[join.mark] = {.distinct = 2, .domain = 2};
  return {rows, join_cost({join.type, left, right, rows, !condition.keys.empty(), tested_pairs})};
}

Estimator::Outcome Estimator::of_range_join(const RangeJoin& join) {
  const double rows = join.planned_rows;
  for (const PlanPtr& input : join.inputs) {
    columns_.thin_out(output_columns(*input), input->estimated_rows, rows);
  }
  if (join.type == JoinType::Mark) columns_[join.mark] = {.distinct = 2, .domain = 2};
  return {rows, range_join_cost(
                    {join.type, join.left().estimated_rows, join.right().estimated_rows, rows})};
}

Estimator::Outcome Estimator::of_union(const UnionAll& all) {
  const double rows = rows_of_inputs(all);
  for (size_t i = 0; i < all.columns.size(); ++i) {
    ColumnEstimate merged = columns_[all.input_columns[0][i]];
    for (size_t input = 1; input < all.inputs.size(); ++input) {
      const ColumnEstimate part = columns_[all.input_columns[input][i]];
      // Constants usually tell the inputs apart, while other columns overlap.
      merged.domain = part.domain <= 1 ? merged.domain + 1 : std::max(merged.domain, part.domain);
      merged.distinct = std::min(merged.distinct + part.distinct, merged.domain);
      if (merged.span && part.span) {
        merged.span = {std::min(merged.span->low, part.span->low),
                       std::max(merged.span->high, part.span->high)};
      }
    }
    merged.source_rows = rows;
    merged.source = all.columns[0];
    columns_[all.columns[i]] = merged;
  }
  return {rows, 0};
}

}  // namespace asofdb
