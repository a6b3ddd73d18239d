// Drops the columns that nothing above reads, and the nodes that then have nothing left to do.
// A volatile expression stays, since calling it may be the point.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/window_node.h"
#include "planner/properties/column_uses.h"
#include "planner/properties/sharing.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

template <typename T>
void keep_positions(std::vector<T>& items, const std::vector<bool>& keeps) {
  size_t position = 0;
  std::erase_if(items, [&](const T&) { return !keeps[position++]; });
}

bool prune_optional(std::optional<ColumnId>& column, const UsedColumns& used) {
  if (!column || used.contains(*column)) return false;
  column.reset();
  return true;
}

bool prune_list(std::vector<ScanColumn>& columns, const UsedColumns& used) {
  return std::erase_if(columns, [&](const ScanColumn& c) { return !used.contains(c.id); }) > 0;
}

bool prune_scan(Scan& scan, const UsedColumns& used) {
  for (const ScanColumn& column : scan.columns) {
    if (!used.contains(column.id)) scan.filter_columns.push_back(column);
  }
  const ColumnSet tested = columns_read(scan);
  const auto is_untested = [&](const ScanColumn& column) { return !tested.contains(column.id); };
  bool changed = std::erase_if(scan.filter_columns, is_untested) > 0;
  changed |= prune_list(scan.columns, used);
  changed = prune_optional(scan.row_address, used) || changed;
  return prune_optional(scan.row_id, used) || changed;
}

bool prune_values(Values& values, const UsedColumns& used) {
  std::vector<bool> keeps;
  for (const ColumnId id : values.columns) keeps.push_back(used.contains(id));
  if (std::ranges::count(keeps, false) == 0 || is_volatile_node(values)) return false;
  keep_positions(values.columns, keeps);
  for (ExprList& row : values.rows) keep_positions(row, keeps);
  return true;
}

bool prune_project(PlanPtr& node, const UsedColumns& used) {
  std::vector<Assignment>& assignments = node->as<Project>()->assignments;
  const size_t dropped = std::erase_if(assignments, [&](const Assignment& assignment) {
    return !used.contains(assignment.column) && !is_volatile(*assignment.expr);
  });
  if (is_barrier(*node) || !std::ranges::all_of(assignments, passes_on)) return dropped > 0;
  node = std::move(node->input());
  return true;
}

template <typename Call>
bool prune_calls(const PlanNode& node, std::vector<Call>& calls, const UsedColumns& used) {
  if (is_volatile_node(node)) return false;
  return std::erase_if(calls, [&](const Call& call) { return !used.contains(call.column); }) > 0;
}

bool prune_aggregate(PlanPtr& node, const UsedColumns& used) {
  Aggregate& aggregate = *node->as<Aggregate>();
  if (!is_scalar_aggregate(aggregate) || used.contains_any(output_columns(aggregate))) {
    return prune_calls(aggregate, aggregate.calls, used);
  }
  if (is_volatile_plan(aggregate)) return false;
  node = make_one_row();
  return true;
}

bool prune_window_join(PlanPtr& node, const UsedColumns& used) {
  auto* join = node->as<WindowJoin>();
  if (!join) return false;
  if (!join->calls.empty()) return prune_calls(*join, join->calls, used);
  node = std::move(node->left());
  return true;
}

bool prune_union(UnionAll& all, const UsedColumns& used) {
  std::vector<bool> keeps;
  for (const ColumnId id : all.columns) keeps.push_back(used.contains(id));
  if (std::ranges::count(keeps, false) == 0) return false;
  keep_positions(all.columns, keeps);
  for (ColumnList& columns : all.input_columns) keep_positions(columns, keeps);
  return true;
}

bool prune_stored_columns(WithCte& with) {
  const std::vector<CteReader> readers = find_readers(with);
  std::vector<bool> keeps(with.stored_columns.size());
  for (const CteReader& reader : readers) {
    for (const ScanColumn& column : (*reader.scan)->as<CteScan>()->columns) {
      keeps[column.index] = true;
    }
  }
  if (std::ranges::count(keeps, false) == 0) return false;
  keep_positions(with.stored_columns, keeps);
  for (const CteReader& reader : readers) {
    for (ScanColumn& column : (*reader.scan)->as<CteScan>()->columns) {
      column.index = std::count(keeps.begin(), keeps.begin() + column.index, true);
    }
  }
  return true;
}

bool prune_node(PlanPtr& node, const UsedColumns& used) {
  switch (node->kind) {
    case PlanKind::Scan: return prune_scan(*node->as<Scan>(), used);
    case PlanKind::FunctionScan: return prune_list(node->as<FunctionScan>()->columns, used);
    case PlanKind::CteScan: return prune_list(node->as<CteScan>()->columns, used);
    case PlanKind::Values: return prune_values(*node->as<Values>(), used);
    case PlanKind::Project: return prune_project(node, used);
    case PlanKind::Aggregate: return prune_aggregate(node, used);
    case PlanKind::TimeJoin: return prune_window_join(node, used);
    case PlanKind::UnionAll: return prune_union(*node->as<UnionAll>(), used);
    case PlanKind::WithCte: return prune_stored_columns(*node->as<WithCte>());
    case PlanKind::ExpandSets: return prune_optional(node->as<ExpandSets>()->ordinality, used);
    case PlanKind::Window:
      if (!node->as<Window>()->calls.empty()) {
        return prune_calls(*node, node->as<Window>()->calls, used);
      }
      node = std::move(node->input());
      return true;
    case PlanKind::AssignUniqueId:
      if (used.contains(node->as<AssignUniqueId>()->column)) return false;
      node = std::move(node->input());
      return true;
    case PlanKind::Filter:
    case PlanKind::Sort:
    case PlanKind::LockRows:
    case PlanKind::Limit:
    case PlanKind::DistinctOn:
    case PlanKind::Join:
    case PlanKind::JoinGraph:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return false;
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace

bool prune_columns(RuleContext& context) {
  return rewrite_with_uses(context.plan, prune_node);
}

}  // namespace asofdb
