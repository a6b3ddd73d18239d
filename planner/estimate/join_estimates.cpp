#include "planner/estimate/join_estimates.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/estimate/range_estimates.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// A floor for the estimate: a query that asks for a join's unmatched rows presumably has some.
constexpr double least_unmatched_share = 0.1;

}  // namespace

JoinCondition::JoinCondition(const ExprList& conjuncts, const ExprPtr& mark_test,
                             const ColumnSet& right)
    : right_columns(right) {
  ExprList all = mark_test ? conjuncts_of(mark_test) : ExprList{};
  all.insert(all.end(), conjuncts.begin(), conjuncts.end());
  for (const ExprPtr& conjunct : all) {
    if (const auto sides = split_equality(*conjunct, right)) {
      keys.push_back({sides->outside, sides->inside, conjunct->op == CompareOp::NotDistinct});
    } else {
      others.push_back(conjunct);
    }
  }
}

JoinCondition::JoinCondition(const Join& join)
    : JoinCondition(join.conjuncts, join.mark_test, output_set(join.right())) {}

OtherConjuncts estimate_others(const ExprList& others, const ColumnSet& right, double key_share,
                               const ColumnEstimates& columns) {
  const std::optional<EstimatedRange> range = narrowest_range(others, right, key_share, columns);
  if (!range) return {columns.selectivity(others), false};
  return {range->share * columns.selectivity(range->condition.unrelated), true};
}

double rows_per_left_row(JoinType type, const JoinCondition& condition, double right_rows,
                         const ColumnEstimates& columns) {
  if (type == JoinType::Mark || type == JoinType::Single) return 1;
  const double key_share = columns.key_selectivity(condition.keys);
  const double matches =
      right_rows * key_share *
      estimate_others(condition.others, condition.right_columns, key_share, columns).share;
  if (type == JoinType::Inner) return matches;
  const double matched = std::min(columns.share_with_match(condition.keys, right_rows), matches);
  if (type == JoinType::Semi) return matched;
  if (type == JoinType::Anti) return std::max(1 - matched, least_unmatched_share);
  return matches + 1 - matched;
}

JoinWork work_of(const Join& join) {
  return {join.type, join.left().estimated_rows, join.right().estimated_rows, join.estimated_rows,
          !JoinCondition(join).keys.empty()};
}

}  // namespace asofdb
