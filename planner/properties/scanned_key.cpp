#include "planner/properties/scanned_key.h"

#include <algorithm>

#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/rising_expr.h"

namespace asofdb {
namespace {

// A join builds its table again for each range.
bool is_cheap_to_reopen(const Join& join) {
  constexpr double probe_cost_per_build_cost = 16;
  const JoinType type = join.type;
  return (type == JoinType::Inner || type == JoinType::Left || type == JoinType::Semi ||
          type == JoinType::Anti || only_adds_columns(join)) &&
         join.right().estimated_cost * probe_cost_per_build_cost <= join.left().estimated_cost;
}

}  // namespace

std::optional<ScannedKey> trace_to_scan(const PlanNode& node, const ExprPtr& key,
                                        const Settings& settings) {
  // A column of any type may turn out to be computed from a time, as an epoch is.
  const bool may_be_computed = key->is(ExprKind::Column) && node.kind != PlanKind::Scan;
  const Expr* column = may_be_computed ? key.get() : rising_column(*key, settings);
  if (column == nullptr) return std::nullopt;
  if (const auto* scan = node.as<Scan>()) {
    const auto found = std::ranges::find(scan->columns, column->column, &ScanColumn::id);
    if (found == scan->columns.end() || scan->sample) return std::nullopt;
    return ScannedKey{scan, found->index, key};
  }
  const auto through = [&](const std::vector<Assignment>& assignments) {
    const auto found = std::ranges::find(assignments, column->column, &Assignment::column);
    if (found == assignments.end()) return std::optional<ScannedKey>();
    return trace_to_scan(node.input(), substitute(key, {{found->column, found->expr}}), settings);
  };
  if (const auto* project = node.as<Project>()) return through(project->assignments);
  if (const auto* aggregate = node.as<Aggregate>(); aggregate && aggregate->grouping_sets.empty()) {
    return through(aggregate->keys);
  }
  const auto* join = node.as<Join>();
  if (join ? !is_cheap_to_reopen(*join) : node.kind != PlanKind::Filter) return std::nullopt;
  std::optional<ScannedKey> traced = trace_to_scan(node.input(), key, settings);
  if (traced && join) traced->passes_join = true;
  return traced;
}

}  // namespace asofdb
