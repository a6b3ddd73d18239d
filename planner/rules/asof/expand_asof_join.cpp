// The reference plan: an ASOF join as a join of every candidate, of which row_number() keeps the
// closest. It is the definition that the operator is tested against.

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/rules/asof/tolerance.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

// So that a time is evaluated once for each row, and not for each pair and each use.
void evaluate_in(PlanPtr& input, ExprPtr& expr, ColumnTable& columns) {
  if (expr->is(ExprKind::Column)) return;
  const ColumnId id = columns.add(expr->type, "asof_operand");
  input = extend_with(std::move(input), {{id, expr}}, columns);
  expr = columns.ref(id);
}

ExprList candidate_conjuncts(const AsofJoin& join, const FunctionContext& context) {
  ExprList conjuncts = join.left_conjuncts;
  for (const TimeJoinKey& key : join.keys) conjuncts.push_back(key.equality());
  if (join.direction == AsofDirection::Nearest) {
    conjuncts.push_back(make_is_not_null(join.left_time));
    conjuncts.push_back(make_is_not_null(join.right_time));
  } else {
    const CompareOp back = join.is_strict ? CompareOp::Greater : CompareOp::GreaterEqual;
    const CompareOp op = join.direction == AsofDirection::Backward ? back : mirror(back);
    conjuncts.push_back(make_compare(op, join.left_time, join.right_time));
  }
  if (join.tolerance) conjuncts.push_back(tolerance_test(join, context));
  conjuncts.insert(conjuncts.end(), join.extra_conjuncts.begin(), join.extra_conjuncts.end());
  return conjuncts;
}

std::vector<SortKey> closest_first(const AsofJoin& join) {
  if (join.direction != AsofDirection::Nearest) {
    return {{join.right_time, join.direction == AsofDirection::Backward}};
  }
  // Distances between floats round, so equal ones are told apart by the times themselves: the
  // latest that is not after the left time, and then the earliest that is.
  const ExprPtr is_after = make_compare(CompareOp::Greater, join.right_time, join.left_time);
  const ExprPtr no_time = make_constant(Value::null(join.right_time->type));
  return {{make_time_distance(join.measured_left_time(), join.right_time)},
          {is_after},
          {make_case({is_after, join.right_time, no_time})},
          {join.right_time, true}};
}

}  // namespace

bool expand_asof_join(PlanPtr& node, RuleContext& context) {
  auto* join = node->as<AsofJoin>();
  if (!join || context.settings().enable_asof_operator) return false;
  // Only the rules that create ASOF joins set these fields, and not when the operator is disabled.
  ASOFDB_CHECK(join->takes_closest() && !join->prefers_first && join->match_conjuncts.empty());
  ColumnTable& columns = context.columns;
  evaluate_in(join->left(), join->left_time, columns);
  evaluate_in(join->right(), join->right_time, columns);
  const ExprPtr left_row = number_rows(join->left(), "left_row", columns);
  const ExprPtr right_row = number_rows(join->right(), "right_row", columns);
  std::vector<SortKey> order = closest_first(*join);
  order.insert(order.end(), join->tie_order.begin(), join->tie_order.end());
  order.push_back({right_row, true});

  ExprList conjuncts = candidate_conjuncts(*join, context.resolve.function_context);
  PlanPtr candidates = make_join(join->type, std::move(join->left()), std::move(join->right()),
                                 std::move(conjuncts));
  node = make_sort(keep_first_rows(std::move(candidates), {left_row}, std::move(order), columns),
                   {{left_row}});
  return true;
}

}  // namespace asofdb
