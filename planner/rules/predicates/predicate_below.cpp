#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/window_node.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

ExprPtr in_terms_of(const std::vector<Assignment>& assignments, const ExprPtr& predicate) {
  ExprPtr restated = replace_parts(predicate, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is(ExprKind::Column)) return nullptr;
    const auto found = std::ranges::find(assignments, part->column, &Assignment::column);
    return found == assignments.end() || passes_on(*found) ? part : found->expr;
  });
  const size_t limit = std::max(max_substituted_parts, part_count(*predicate));
  return part_count(*restated) <= limit ? restated : nullptr;
}

// Whole groups are removed, so the predicate may read only keys that every grouping set has.
ExprPtr below_aggregate(const Aggregate& aggregate, const ExprPtr& predicate) {
  if (columns_of(*predicate).empty()) return nullptr;
  ExprList keys;
  for (uint32_t i = 0; i < aggregate.keys.size(); ++i) {
    const auto has_key = [&](const std::vector<uint32_t>& set) {
      return std::ranges::find(set, i) != set.end();
    };
    if (std::ranges::all_of(aggregate.grouping_sets, has_key)) {
      keys.push_back(make_column(aggregate.keys[i].column, aggregate.keys[i].expr->type));
    }
  }
  return is_determined_by(*predicate, keys) ? in_terms_of(aggregate.keys, predicate) : nullptr;
}

// Whether a predicate that sinks into the subtree ends in a scan, behind all that drops rows. A
// filter that can fail may have to wait for later ones.
bool tests_in_order(const PlanNode& node) {
  if (node.kind == PlanKind::Project) return tests_in_order(node.input());
  return node.kind == PlanKind::Scan && !any_expr(node, may_raise);
}

}  // namespace

ExprPtr predicate_below(const PlanNode& node, const ExprPtr& predicate) {
  // Fewer rows would mean fewer calls.
  if (is_volatile_node(node)) return nullptr;
  switch (node.kind) {
    case PlanKind::Filter: return predicate;
    case PlanKind::Sort: return node.as<Sort>()->top ? nullptr : predicate;
    case PlanKind::Project:
      if (is_barrier(node) && !is_harmless(*predicate) && !tests_in_order(node.input())) {
        return nullptr;
      }
      return in_terms_of(node.as<Project>()->assignments, predicate);
    case PlanKind::Aggregate: return below_aggregate(*node.as<Aggregate>(), predicate);
    case PlanKind::Window:
      return is_determined_by(*predicate, node.as<Window>()->partition_keys) ? predicate : nullptr;
    case PlanKind::DistinctOn:
      return is_determined_by(*predicate, node.as<DistinctOn>()->keys) ? predicate : nullptr;
    case PlanKind::ExpandSets:
    case PlanKind::AssignUniqueId:
      return columns_of(*predicate).intersects(ColumnSet(columns_defined(node))) ? nullptr
                                                                                 : predicate;
    case PlanKind::Scan:
    case PlanKind::FunctionScan:
    case PlanKind::Values:
    case PlanKind::LockRows:
    case PlanKind::Limit:
    case PlanKind::Join:
    case PlanKind::TimeJoin:
    case PlanKind::JoinGraph:
    case PlanKind::UnionAll:
    case PlanKind::WithCte:
    case PlanKind::CteScan:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return nullptr;
  }
  ASOFDB_UNREACHABLE();
}

ExprPtr predicate_below(const UnionAll& all, size_t input, const ExprPtr& predicate) {
  ColumnMap renamed;
  for (size_t i = 0; i < all.columns.size(); ++i) {
    renamed[all.columns[i]] = all.input_columns[input][i];
  }
  return rename_columns(predicate, renamed);
}

}  // namespace asofdb
