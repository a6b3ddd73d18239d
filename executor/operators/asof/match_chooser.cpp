#include "executor/operators/asof/match_chooser.h"

#include "common/vector/vector_builder.h"
#include "functions/asof/asof_distance.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

// The left time, a candidate's time, and for nearest the later candidate's.
constexpr ColumnId tested_times[] = {0, 1, 2};

ToleranceSides sides_of(AsofDirection direction) {
  if (direction == AsofDirection::Nearest) return ToleranceSides::Both;
  return direction == AsofDirection::Backward ? ToleranceSides::Before : ToleranceSides::After;
}

bool is_true_at(const Vector& flat, uint32_t row) {
  return flat.values<int8_t>()[row] != 0 && !flat.is_null(row);
}

}  // namespace

MatchTests::MatchTests(const AsofJoin& join, const FunctionContext& context) {
  const ExprPtr left = make_column(tested_times[0], join.left_time->type);
  const ExprPtr right = make_column(tested_times[1], join.right_time->type);
  if (join.direction == AsofDirection::Nearest) {
    const ExprPtr later = make_column(tested_times[2], join.right_time->type);
    later_is_closer = make_compare(CompareOp::Less, make_time_distance(left, later),
                                   make_time_distance(left, right));
  }
  if (join.tolerance) {
    within_tolerance =
        make_within_tolerance(left, right, sides_of(join.direction), join.tolerance, context);
  }
}

MatchChooser::MatchChooser(const MatchTests& tests, const FunctionContext& context) {
  if (tests.within_tolerance) {
    within_tolerance_.emplace(ExprList{tests.within_tolerance}, std::span(tested_times, 2),
                              context);
  }
  if (tests.later_is_closer) {
    later_is_closer_.emplace(ExprList{tests.later_is_closer}, tested_times, context);
  }
}

void MatchChooser::choose(const Vector& left_times, const Vector& right_times, uint32_t* matches,
                          uint32_t* later) {
  drop_too_far(left_times, right_times, matches);
  if (later == nullptr) return;
  // A month back and a month ahead differ, so the tolerance may rule out the closer candidate.
  drop_too_far(left_times, right_times, later);
  const uint32_t size = left_times.size();
  const Batch times{{left_times, take_or_null(right_times, {matches, size}),
                     take_or_null(right_times, {later, size})},
                    size};
  const Vector is_closer = later_is_closer_->evaluate(times)[0].flattened();
  for (uint32_t row = 0; row < size; ++row) {
    const bool takes_later = matches[row] == null_row || is_true_at(is_closer, row);
    matches[row] = __builtin_unpredictable(takes_later) ? later[row] : matches[row];
  }
}

void MatchChooser::drop_too_far(const Vector& left_times, const Vector& right_times,
                                uint32_t* rows) {
  if (!within_tolerance_) return;
  const uint32_t size = left_times.size();
  const Batch times{{left_times, take_or_null(right_times, {rows, size})}, size};
  const Vector is_within = within_tolerance_->evaluate(times)[0].flattened();
  const auto* passed = is_within.values<int8_t>();
  // A NULL result is a row that has no candidate already.
  for (uint32_t row = 0; row < size; ++row) rows[row] |= passed[row] != 0 ? 0 : null_row;
}

}  // namespace asofdb
