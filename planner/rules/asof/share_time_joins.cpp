// Two left ASOF or window joins in a chain that find the same rows of the same table become one, as
// when scalar subqueries differ only in what they select. Not if anything is volatile, or a right
// side is more than filters, projections and unions of tables and CTEs.

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/node_fields.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

// Finds, for each column of one right side, its twin in another, which gains those that it lacks.
class TwinFinder {
 public:
  explicit TwinFinder(ColumnTable& columns) : columns_(columns) {}

  bool match(const PlanNode& node, PlanNode& twin) {
    if (node.kind != twin.kind || node.inputs.size() != twin.inputs.size()) return false;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!match(*node.inputs[i], *twin.inputs[i])) return false;
    }
    if (const auto* scan = node.as<Scan>()) return match_scans(*scan, *twin.as<Scan>());
    if (const auto* scan = node.as<CteScan>()) {
      match_columns(scan->columns, twin.as<CteScan>()->columns);
      return scan->cte == twin.as<CteScan>()->cte;
    }
    if (const auto* project = node.as<Project>()) {
      match_assignments(*project, *twin.as<Project>());
      return project->is_barrier == twin.as<Project>()->is_barrier;
    }
    if (const auto* all = node.as<UnionAll>()) return match_unions(*all, *twin.as<UnionAll>());
    return node.kind == PlanKind::Filter && same_exprs(node, twin);
  }

  bool same_exprs(const PlanNode& node, const PlanNode& twin) const {
    ExprList own;
    ExprList twins;
    for_each_expr(node, [&](const ExprPtr& expr) { own.push_back(rename_columns(expr, twin_of)); });
    for_each_expr(twin, [&](const ExprPtr& expr) { twins.push_back(expr); });
    return std::ranges::equal(own, twins, [](auto& a, auto& b) { return same_expr(*a, *b); });
  }

  ColumnMap twin_of;

 private:
  void match_columns(const std::vector<ScanColumn>& own, std::vector<ScanColumn>& twins) {
    for (const auto& [id, index] : own) {
      const auto found = std::ranges::find(twins, index, &ScanColumn::index);
      twin_of[id] = found != twins.end()
                        ? found->id
                        : twins.emplace_back(add_column_like(id, columns_), index).id;
    }
  }

  bool match_scans(const Scan& scan, Scan& twin) {
    if (scan.table != twin.table || scan.sample || twin.sample) return false;
    twin.columns.insert(twin.columns.end(), twin.filter_columns.begin(), twin.filter_columns.end());
    twin.filter_columns.clear();
    match_columns(scan.columns, twin.columns);
    match_columns(scan.filter_columns, twin.columns);
    if (scan.row_id && !twin.row_id) twin.row_id = add_column_like(*scan.row_id, columns_);
    if (scan.row_id) twin_of[*scan.row_id] = *twin.row_id;
    return same_exprs(scan, twin);
  }

  void match_assignments(const Project& project, Project& twin) {
    for (const Assignment& assignment : project.assignments) {
      const ExprPtr expr = rename_columns(assignment.expr, twin_of);
      if (passes_on(assignment)) {
        pass_on(twin, {expr->column}, columns_);
        continue;
      }
      const auto found = std::ranges::find_if(
          twin.assignments, [&](const Assignment& each) { return same_expr(*each.expr, *expr); });
      twin_of[assignment.column] =
          found != twin.assignments.end()
              ? found->column
              : twin.assignments.emplace_back(add_column_like(assignment.column, columns_), expr)
                    .column;
    }
  }

  bool match_unions(const UnionAll& all, const UnionAll& twin) {
    if (all.columns.size() != twin.columns.size()) return false;
    for (size_t i = 0; i < all.columns.size(); ++i) {
      for (size_t input = 0; input < all.inputs.size(); ++input) {
        const auto found = twin_of.find(all.input_columns[input][i]);
        if (found == twin_of.end() || found->second != twin.input_columns[input][i]) return false;
      }
      twin_of[all.columns[i]] = twin.columns[i];
    }
    return true;
  }

  ColumnTable& columns_;
};

// These compare everything but the expressions, of which the counts tell which field each is in.
bool search_alike(const AsofJoin& a, const AsofJoin& b) {
  const auto fields = [](const AsofJoin& join) {
    return std::tuple(join.direction, join.is_strict, join.prefers_first, join.limit, join.offset,
                      join.bounds_time, join.tolerance != nullptr);
  };
  const auto same_direction = [](const SortKey& x, const SortKey& y) {
    return x.descending == y.descending && x.nulls_first == y.nulls_first;
  };
  return fields(a) == fields(b) && std::ranges::equal(a.tie_order, b.tie_order, same_direction);
}

bool search_alike(const WindowJoin& a, const WindowJoin& b) {
  const auto fields = [](const TimeBound& bound) {
    return std::tuple(bound.is_upper, bound.is_strict, bound.offset);
  };
  return std::ranges::equal(a.range.bounds, b.range.bounds, {}, fields, fields);
}

bool search_alike(const TimeJoin& a, const TimeJoin& b) {
  const auto fields = [](const TimeJoin& join) {
    return std::tuple(join.form, join.type, join.left_conjuncts.size(),
                      join.extra_conjuncts.size());
  };
  if (fields(a) != fields(b) || !std::ranges::equal(a.keys, b.keys, {}, &TimeJoinKey::matches_nulls,
                                                    &TimeJoinKey::matches_nulls)) {
    return false;
  }
  return a.as<AsofJoin>() ? search_alike(*a.as<AsofJoin>(), *b.as<AsofJoin>())
                          : search_alike(*a.as<WindowJoin>(), *b.as<WindowJoin>());
}

// A copy of the node with only the expressions that find its rows.
PlanPtr without_calls(const TimeJoin& join) {
  PlanPtr copy = copy_node(join);
  if (auto* window = copy->as<WindowJoin>()) window->calls.clear();
  return copy;
}

bool keeps_rows_as_they_are(const PlanNode& node) {
  if (const auto* join = node.as<TimeJoin>()) {
    return join->keeps_unmatched() && !repeats_left_rows(*join);
  }
  return node.kind == PlanKind::Project && !is_barrier(node);
}

// Makes `lower` yield the calls of `upper`, or else the twins of its right columns, if both find
// the same rows.
std::optional<ColumnMap> serve_from(TimeJoin& lower, TimeJoin& upper, ColumnTable& columns) {
  if (!search_alike(lower, upper) || is_volatile_node(lower)) return std::nullopt;
  PlanPtr widened = copy_plan(*lower.right());
  TwinFinder finder(columns);
  if (!finder.match(*upper.right(), *widened) ||
      !finder.same_exprs(*without_calls(upper), *without_calls(lower))) {
    return std::nullopt;
  }
  lower.right() = std::move(widened);
  if (auto* window = lower.as<WindowJoin>()) {
    rename_in_node(upper, finder.twin_of);
    const std::vector<AggregateCall>& added = upper.as<WindowJoin>()->calls;
    window->calls.insert(window->calls.end(), added.begin(), added.end());
  }
  return std::move(finder.twin_of);
}

}  // namespace

bool share_time_joins(PlanPtr& node, RuleContext& context) {
  auto* upper = node->as<TimeJoin>();
  if (!upper || !keeps_rows_as_they_are(*upper) || is_volatile_plan(*upper->right())) return false;
  std::vector<Project*> between;
  for (PlanNode* below = node->left().get(); keeps_rows_as_they_are(*below);
       below = below->input().get()) {
    if (auto* project = below->as<Project>()) between.push_back(project);
    auto* lower = below->as<TimeJoin>();
    const auto twin_of = lower ? serve_from(*lower, *upper, context.columns) : std::nullopt;
    if (!twin_of) continue;
    std::vector<Assignment> assignments = pass_through(output_columns(*node), context.columns);
    for (Assignment& assignment : assignments) {
      assignment.expr = rename_columns(assignment.expr, *twin_of);
    }
    const ColumnList served =
        lower->as<WindowJoin>() ? columns_defined(*lower) : output_columns(*lower->right());
    for (Project* project : between) pass_on(*project, served, context.columns);
    node = make_project(std::move(node->left()), std::move(assignments));
    return true;
  }
  return false;
}

}  // namespace asofdb
