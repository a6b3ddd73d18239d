// A contradiction or LIMIT 0 becomes the empty relation, which then removes what it makes empty.
// An outer or anti join keeps its other side, and an aggregate its row for the empty grouping set.

#include <algorithm>

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool has_false(const ExprList& conjuncts) {
  return std::ranges::any_of(conjuncts, [](const ExprPtr& each) { return is_never_true(*each); });
}

bool is_zero(const ExprPtr& count) {
  return count && count->is(ExprKind::Constant) && !count->value.is_null() &&
         count->value.as_integer() == 0;
}

// These appear only once the joins are ordered.
bool is_late_join(const PlanNode& node) {
  if (node.kind == PlanKind::TimeJoin) return node.as<RangeJoin>() != nullptr;
  const auto* join = node.as<Join>();
  return join && (join->type == JoinType::Right || join->type == JoinType::RightSemi ||
                  join->type == JoinType::RightAnti);
}

bool has_no_match(const PlanNode& join) {
  return is_empty_relation(join.right()) ||
         (join.kind == PlanKind::Join && has_false(join.as<Join>()->conjuncts));
}

bool yields_nothing(const PlanNode& node) {
  const auto is_empty = [](const PlanPtr& input) { return is_empty_relation(*input); };
  switch (node.kind) {
    case PlanKind::Scan: return has_false(node.as<Scan>()->filters);
    case PlanKind::Filter:
      return has_false(node.as<Filter>()->conjuncts) || is_empty(node.inputs[0]);
    case PlanKind::Limit: {
      // Any offset is left for the executor to check.
      const Limit& limit = *node.as<Limit>();
      return is_zero(limit.count) && !limit.offset;
    }
    case PlanKind::Aggregate: {
      const auto& sets = node.as<Aggregate>()->grouping_sets;
      return is_empty(node.inputs[0]) && !is_scalar_aggregate(node) &&
             std::ranges::none_of(sets, &std::vector<uint32_t>::empty);
    }
    case PlanKind::Join: {
      const JoinType type = node.as<Join>()->type;
      if (type == JoinType::Full) return std::ranges::all_of(node.inputs, is_empty);
      const bool needs_match = type == JoinType::Inner || type == JoinType::Semi;
      return is_empty(node.inputs[0]) || (needs_match && has_no_match(node));
    }
    case PlanKind::TimeJoin:
      return is_empty(node.inputs[0]) ||
             (!node.as<TimeJoin>()->keeps_unmatched() && has_no_match(node));
    case PlanKind::UnionAll: return std::ranges::all_of(node.inputs, is_empty);
    case PlanKind::WithCte: return is_empty(node.inputs[1]) && !plan_writes(node.left());
    case PlanKind::Project:
    case PlanKind::ExpandSets:
    case PlanKind::LockRows:
    case PlanKind::AssignUniqueId:
    case PlanKind::Window:
    case PlanKind::Sort:
    case PlanKind::DistinctOn:
    case PlanKind::RecursiveUnion: return is_empty(node.inputs[0]);
    case PlanKind::FunctionScan:
    case PlanKind::Values:
    case PlanKind::JoinGraph:
    case PlanKind::CteScan:
    case PlanKind::Modify: return false;
  }
  ASOFDB_UNREACHABLE();
}

// Replaces a join by one of its sides, with NULL for the other's columns and false for a mark.
void keep_unmatched(PlanPtr& node, size_t side, const ColumnTable& columns) {
  const auto* join = node->as<Join>();
  const bool has_mark = join && join->type == JoinType::Mark;
  const ColumnSet kept = output_set(*node->inputs[side]);
  std::vector<Assignment> padding;
  for (const ColumnId id : output_columns(*node)) {
    if (kept.contains(id)) continue;
    padding.push_back(
        {id, has_mark ? make_bool(false) : make_constant(Value::null(columns[id].type))});
  }
  node = extend_with(std::move(node->inputs[side]), std::move(padding), columns);
}

bool remove_empty_side(PlanPtr& node, const ColumnTable& columns) {
  if (node->as<WindowJoin>()) return false;  // not every call gives NULL for no rows
  const bool is_full = node->kind == PlanKind::Join && node->as<Join>()->type == JoinType::Full;
  if (is_full ? is_empty_relation(*node->right()) : has_no_match(*node)) {
    keep_unmatched(node, 0, columns);
    return true;
  }
  if (!is_empty_relation(*node->left())) return false;
  keep_unmatched(node, 1, columns);
  return true;
}

bool remove_empty_branches(PlanPtr& node, const ColumnTable& columns) {
  UnionAll& all = *node->as<UnionAll>();
  const size_t before = all.inputs.size();
  for (size_t i = before; i-- > 0;) {
    if (!is_empty_relation(*all.inputs[i])) continue;
    all.inputs.erase(all.inputs.begin() + i);
    all.input_columns.erase(all.input_columns.begin() + i);
  }
  if (all.inputs.size() > 1) return all.inputs.size() < before;
  std::vector<Assignment> renames;
  for (size_t i = 0; i < all.columns.size(); ++i) {
    renames.push_back({all.columns[i], columns.ref(all.input_columns[0][i])});
  }
  node = make_project(std::move(all.input()), std::move(renames));
  return true;
}

}  // namespace

bool remove_empty_inputs(PlanPtr& node, RuleContext& context) {
  if (is_late_join(*node)) return false;
  if (yields_nothing(*node)) {
    node = make_empty(output_columns(*node));
    return true;
  }
  switch (node->kind) {
    case PlanKind::Join:
    case PlanKind::TimeJoin: return remove_empty_side(node, context.columns);
    case PlanKind::UnionAll: return remove_empty_branches(node, context.columns);
    case PlanKind::Scan:
    case PlanKind::FunctionScan:
    case PlanKind::Values:
    case PlanKind::Filter:
    case PlanKind::Project:
    case PlanKind::ExpandSets:
    case PlanKind::LockRows:
    case PlanKind::AssignUniqueId:
    case PlanKind::Aggregate:
    case PlanKind::Window:
    case PlanKind::Sort:
    case PlanKind::Limit:
    case PlanKind::DistinctOn:
    case PlanKind::JoinGraph:
    case PlanKind::WithCte:
    case PlanKind::CteScan:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return false;
  }
  ASOFDB_UNREACHABLE();
}

}  // namespace asofdb
