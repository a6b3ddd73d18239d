#include "executor/operators/asof/join_shape.h"

#include "functions/asof/asof_distance.h"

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

}  // namespace

JoinShape::JoinShape(const AsofJoin& node, const ColumnSet& needed, const QueryContext& query)
    : searches(searches_of(node)),
      keeps_unmatched(node.keeps_unmatched()),
      left{true, node.left_time},
      right{false, node.right_time} {
  add_time_tests(node, query.functions, *this);
  for (const TimeJoinKey& key : node.keys) {
    left.keys.push_back(key.left);
    right.keys.push_back(key.right);
  }
  if (!node.left_conjuncts.empty()) left.guard = make_and(node.left_conjuncts);
  for (SideColumns* side : {&left, &right}) {
    for (const ColumnId column : output_columns(side->is_left ? node.left() : node.right())) {
      if (!needed.contains(column)) continue;
      side->payload.push_back(query.columns.ref(column));
      output.push_back(column);
    }
    if (tests_times())
      side->payload.push_back(side->is_left ? node.measured_left_time() : side->time);
  }
}

std::vector<KeyColumn> hashed_key_columns(const AsofJoin& node) {
  std::vector<KeyColumn> columns;
  for (const TimeJoinKey& key : node.keys) columns.push_back({key.right->type, key.matches_nulls});
  return columns;
}

RuntimeFilters filters_for_left(const AsofJoin& node, RuntimeFilters filters) {
  const ColumnSet left_columns(output_columns(node.left()));
  std::erase_if(filters, [&](const RuntimeFilter& f) { return !left_columns.contains(f.column); });
  return filters;
}

}  // namespace asofdb
