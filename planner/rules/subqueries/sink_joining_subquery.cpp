// A correlated subquery whose result joins two tables is computed for the one that it reads, before
// the join, which then has its result as a key instead of making every pair:
//
//   FROM t JOIN q ON q.k = t.k WHERE q.ts = (SELECT max(ts) FROM q r WHERE r.k = q.k AND r.ts <=
//   t.ts)
//
// The join's equalities may stand in for columns of the other table. Not a subquery that can fail
// or is volatile, since it would run for rows that the join rejects.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool joins_result_to(const Filter& filter, const ColumnSet& results, const ColumnSet& side) {
  return std::ranges::any_of(filter.conjuncts, [&](const ExprPtr& conjunct) {
    const auto sides = split_equality(*conjunct, results);
    return sides && side.contains_all(columns_of(*sides->outside));
  });
}

// For each column of `side` that the join makes identical to one of the other side, that one.
ColumnMap stand_ins(const Join& join, const ColumnSet& side, const ColumnTable& columns) {
  ColumnMap found;
  for (const ExprPtr& conjunct : join.conjuncts) {
    const auto sides = split_equality(*conjunct, side);
    if (!sides || !sides->inside->is(ExprKind::Column) || !sides->outside->is(ExprKind::Column)) {
      continue;
    }
    const Type type = columns[sides->inside->column].type;
    if (equal_means_identical(type) && type == columns[sides->outside->column].type) {
      found[sides->inside->column] = sides->outside->column;
    }
  }
  return found;
}

}  // namespace

bool sink_joining_subquery(PlanPtr& node, RuleContext& context) {
  const auto* filter = node->as<Filter>();
  auto* subquery = filter ? node->input()->as<Join>() : nullptr;
  if (!subquery || !subquery->is_dependent || subquery->type != JoinType::Single) return false;
  auto* join = subquery->left()->as<Join>();
  if (!join || join->type != JoinType::Inner || join->is_dependent || subquery->keeps_left_order ||
      !subquery->conjuncts.empty() || subquery_may_raise(*subquery) ||
      is_volatile_plan(*subquery->right())) {
    return false;
  }
  const ColumnSet outer = free_columns(*subquery->right());
  for (const size_t side : {0, 1}) {
    const ColumnSet other = output_set(*join->inputs[1 - side]);
    const ColumnMap renamed = stand_ins(*join, other, context.columns);
    const auto is_at_hand = [&](ColumnId id) {
      return !other.contains(id) || renamed.contains(id);
    };
    if (!std::ranges::all_of(outer, is_at_hand) ||
        !joins_result_to(*filter, output_set(*subquery->right()), other)) {
      continue;
    }
    rename_columns(*subquery->right(), renamed);
    PlanPtr lifted = std::exchange(subquery->left(), std::move(join->inputs[side]));
    join->inputs[side] = std::exchange(node->input(), std::move(lifted));
    return true;
  }
  return false;
}

}  // namespace asofdb
