// A hash join tests its inequalities on every pair with equal keys. Where those pairs are many, a
// range join finds just the ones within the bounds. Its keys are the equalities that cannot fail,
// since it computes them for every row.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/estimate/estimator.h"
#include "planner/estimate/join_estimates.h"
#include "planner/estimate/range_estimates.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool may_become_range_join(const PlanNode& node) {
  const auto* join = node.as<Join>();
  if (!join || join->mark_test || is_volatile_node(*join) || JoinCondition(*join).others.empty()) {
    return false;
  }
  // Subqueries with side effects run in the order written.
  return !join->keeps_left_order || effects_of_plan(*join).empty();
}

// Null if there is no range, or it would cost more than hashing.
std::unique_ptr<RangeJoin> cheaper_range_join(const Join& join, const ColumnEstimates& columns,
                                              const Settings& settings) {
  const ColumnSet right = output_set(join.right());
  auto range_join = make_node<RangeJoin>();
  std::vector<EquatedColumns> keys;
  ExprList others;
  for (const ExprPtr& conjunct : join.conjuncts) {
    const bool is_safe = is_harmless(*conjunct);
    if (const auto sides = is_safe ? split_equality(*conjunct, right) : std::nullopt) {
      keys.push_back({sides->outside, sides->inside, conjunct->op == CompareOp::NotDistinct});
      range_join->keys.push_back({sides->outside, sides->inside, keys.back().matches_nulls});
    } else {
      const bool is_guard = is_safe && !columns_of(*conjunct).intersects(right);
      (is_guard ? range_join->left_conjuncts : others).push_back(conjunct);
    }
  }
  const double key_share = columns.key_selectivity(keys);
  std::optional<EstimatedRange> range = narrowest_range(others, right, key_share, columns);
  if (!range) return nullptr;

  JoinWork work = work_of(join);
  const double all_pairs = work.probe_rows * work.build_rows;
  work.tested_pairs = all_pairs * columns.key_selectivity(JoinCondition(join).keys);
  const double hashing = best_join_cost(work);
  work.tested_pairs = range->condition.remaining.empty() ? 0 : all_pairs * key_share * range->share;
  if (settings.debug_asof_strategy == AsofStrategy::Auto && range_join_cost(work) >= hashing) {
    return nullptr;
  }
  range_join->type = join.type;
  range_join->mark = join.mark;
  range_join->range = std::move(range->condition.range);
  range_join->extra_conjuncts = std::move(range->condition.remaining);
  return range_join;
}

bool replace_join(PlanPtr& node, RuleContext& context) {
  Estimator& estimator = context.estimator;
  Join& join = *node->as<Join>();
  // Before the join's own estimate narrows its columns.
  std::unique_ptr<RangeJoin> range_join =
      cheaper_range_join(join, estimator.columns(), context.settings());
  if (!range_join) return false;
  estimator.estimate(join);
  range_join->planned_rows = join.estimated_rows;
  range_join->inputs = std::move(join.inputs);
  std::vector<SortKey> left_order;
  if (join.keeps_left_order) {
    left_order.push_back({number_rows(range_join->left(), "position", context.columns)});
    estimator.estimate(*range_join->left());
  }
  if (join.type == JoinType::Inner && !has_right_points(range_join->range) &&
      has_right_points(flipped(range_join->range))) {
    flip(*range_join);
  }
  estimator.estimate(*range_join);
  node = make_sort(std::move(range_join), std::move(left_order));
  estimator.estimate(*node);
  return true;
}

}  // namespace

bool use_range_joins(RuleContext& context) {
  if (!any_node(*context.plan.root, may_become_range_join)) return false;
  bool changed = false;
  context.estimator.estimate_all(context.plan.root, [&](PlanPtr& node) {
    if (!may_become_range_join(*node) || !replace_join(node, context)) return false;
    changed = true;
    return true;
  });
  return changed;
}

}  // namespace asofdb
