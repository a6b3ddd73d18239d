// The executor builds its hash table on a join's right input. This swaps the inputs where that is
// cheaper, which turns Left, Semi and Anti into Right, RightSemi and RightAnti.
//
// A range join stores its right input too, unless that is a table which it can read by slices.

#include <algorithm>

#include "planner/estimate/estimator.h"
#include "planner/estimate/join_estimates.h"
#include "planner/plan/plan_analysis.h"
#include "planner/ranges/range_conditions.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool is_tables(const PlanNode& node) {
  if (node.kind == PlanKind::Scan) return true;
  const bool passes_rows = node.kind == PlanKind::Filter || node.kind == PlanKind::Project ||
                           node.kind == PlanKind::UnionAll;
  return passes_rows &&
         std::ranges::all_of(node.inputs, [](const PlanPtr& input) { return is_tables(*input); });
}

bool reads_by_slices(const TimeRange& range, const PlanNode& left, const PlanNode& right) {
  if (!has_right_points(range) || !is_tables(right)) return false;
  return are_few_probes(left.estimated_rows, right.estimated_rows) ||
         (band_width(range) && !range.right_time()->type.is_float());
}

bool flip_if_cheaper(RangeJoin& join) {
  const PlanNode& left = *join.left();
  const PlanNode& right = *join.right();
  const bool is_inner = join.type == JoinType::Inner;
  if (!is_inner && join.type != JoinType::Left && join.type != JoinType::Full) return false;
  const bool is_cheaper =
      left.estimated_rows < right.estimated_rows
          ? join.type == JoinType::Full || !reads_by_slices(join.range, left, right)
          : is_inner && left.estimated_rows > right.estimated_rows &&
                reads_by_slices(flipped(join.range), right, left);
  if (is_cheaper) flip(join);
  return is_cheaper;
}

bool has_build_side(const PlanNode& node) {
  return node.as<Join>() || node.as<RangeJoin>();
}

}  // namespace

bool choose_build_side(RuleContext& context) {
  if (!any_node(*context.plan.root, has_build_side)) return false;
  context.estimator.estimate_all(context.plan.root);
  bool changed = false;
  edit_each_node(*context.plan.root, [&](PlanNode& node) {
    if (auto* range_join = node.as<RangeJoin>()) changed |= flip_if_cheaper(*range_join);
    auto* join = node.as<Join>();
    if (!join || join->keeps_left_order || !is_cheaper_flipped(work_of(*join))) return;
    join->type = *flipped(join->type);
    std::swap(join->left(), join->right());
    changed = true;
  });
  return changed;
}

}  // namespace asofdb
