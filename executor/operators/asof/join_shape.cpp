#include "executor/operators/asof/join_shape.h"

#include <algorithm>

#include "functions/asof/asof_distance.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/join_bounds.h"
#include "planner/simplify/order_preserving.h"

namespace asofdb {
namespace {

std::vector<Search> searches_of(const AsofJoin& node) {
  if (node.direction == AsofDirection::Nearest) return {{false, false}, {true, false}};
  return {{node.direction == AsofDirection::Forward, node.is_strict}};
}

ToleranceSides sides_of(AsofDirection direction) {
  if (direction == AsofDirection::Nearest) return ToleranceSides::Both;
  return direction == AsofDirection::Backward ? ToleranceSides::Before : ToleranceSides::After;
}

void add_time_tests(const AsofJoin& node, const FunctionContext& context, JoinShape& shape) {
  const ExprPtr left = make_column(JoinShape::tested_times[0], node.measured_left_time()->type);
  const ExprPtr right = make_column(JoinShape::tested_times[1], node.right_time->type);
  if (node.direction == AsofDirection::Nearest) {
    const ExprPtr later = make_column(JoinShape::tested_times[2], node.right_time->type);
    shape.later_is_closer = make_compare(CompareOp::Less, make_time_distance(left, later),
                                         make_time_distance(left, right));
  }
  if (!node.tolerance) return;
  shape.within_tolerance =
      make_within_tolerance(left, right, sides_of(node.direction), node.tolerance, context);
  shape.reach = tolerance_reach(right->type, node.tolerance, context);
}

size_t add_to_payload(SideColumns& side, const ExprPtr& expr) {
  const auto found = std::ranges::find_if(
      side.payload, [&](const ExprPtr& each) { return same_expr(*each, *expr); });
  if (found != side.payload.end()) return found - side.payload.begin();
  side.payload.push_back(expr);
  return side.payload.size() - 1;
}

void add_bound(const JoinBound& bound, bool holds_at_equal_times_only, const AsofJoin& node,
               const Settings& settings, JoinShape& shape) {
  // The ordinals of two numerics compare only if their scales are the same.
  const Type type = bound.right->type;
  if (!has_ordinals(type) || !has_ordinals(bound.left->type) ||
      (type.is(TypeId::Numeric) && type.scale != bound.left->type.scale)) {
    return;
  }
  const auto add = [](SideColumns& side, const ExprPtr& expr) {
    return add_to_payload(side, may_raise(*expr) ? make_or_null(expr) : expr);
  };
  shape.bounds.push_back({.left_position = add(shape.left, bound.left),
                          .right_position = add(shape.right, bound.right),
                          .is_upper = bound.is_upper,
                          .is_strict = bound.is_strict,
                          .left_can_fail = may_raise(*bound.left),
                          .right_can_fail = may_raise(*bound.right),
                          .holds_at_equal_times_only = holds_at_equal_times_only,
                          .rises_with_time = rises_with(bound.right, node.right_time, settings)});
}

void add_bounds(const AsofJoin& node, const Settings& settings, JoinShape& shape) {
  const ColumnSet right = output_set(node.right());
  for (const ExprPtr& conjunct : node.extra_conjuncts) {
    if (const auto bound = as_join_bound(*conjunct, right)) {
      add_bound(*bound, false, node, settings, shape);
    }
    const std::vector<JoinBound> levels = as_row_bounds(*conjunct, right);
    if (levels.empty()) continue;
    const bool is_sequence = same_expr(*levels[0].left, *node.left_time) &&
                             same_expr(*levels[0].right, *node.right_time);
    add_bound(levels[is_sequence ? 1 : 0], is_sequence, node, settings, shape);
  }
}

}  // namespace

JoinShape::JoinShape(const AsofJoin& node, ColumnSet needed, const QueryContext& query)
    : searches(searches_of(node)),
      keeps_unmatched(node.keeps_unmatched()),
      match_conjuncts(node.match_conjuncts),
      prefers_first(node.prefers_first),
      left{true, node.left_time},
      right{false, node.right_time} {
  add_time_tests(node, query.functions, *this);
  for (const TimeJoinKey& key : node.keys) {
    left.keys.push_back(key.left);
    right.keys.push_back(key.right);
  }
  if (!node.left_conjuncts.empty()) left.guard = make_and(node.left_conjuncts);
  add_columns_of(*make_and(node.extra_conjuncts), needed);
  add_columns_of(*make_and(node.match_conjuncts), needed);
  for (SideColumns* side : {&left, &right}) {
    left_output_count = output.size();
    for (const ColumnId column : output_columns(side->is_left ? node.left() : node.right())) {
      if (!needed.contains(column)) continue;
      side->payload.push_back(query.columns.ref(column));
      output.push_back(column);
    }
  }
  for (const SortKey& key : node.tie_order) {
    tie_keys.push_back({add_to_payload(right, key.expr), key.descending, key.nulls_first});
  }
  add_bounds(node, query.settings(), *this);
  if (!tests_times()) return;
  left.payload.push_back(node.measured_left_time());
  right.payload.push_back(node.right_time);
}

PairFilter JoinShape::make_filter(const ExprList& conjuncts, const FunctionContext& context) const {
  const std::span columns(output);
  return {conjuncts, columns.first(left_output_count), columns.subspan(left_output_count), context};
}

bool must_walk(const AsofJoin& node) {
  return !node.extra_conjuncts.empty() || !node.takes_closest() || !node.bounds_time;
}

RuntimeFilters filters_for_left(const AsofJoin& node, RuntimeFilters filters) {
  const ColumnSet left_columns(output_columns(node.left()));
  std::erase_if(filters, [&](const RuntimeFilter& f) { return !left_columns.contains(f.column); });
  return filters;
}

}  // namespace asofdb
