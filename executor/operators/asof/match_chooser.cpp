#include "executor/operators/asof/match_chooser.h"

#include <algorithm>

#include "common/vector/vector_builder.h"

namespace asofdb {

MatchChooser::MatchChooser(const JoinShape& shape, const FunctionContext& context) : shape_(shape) {
  const std::span<const ColumnId> times = JoinShape::tested_times;
  if (shape.within_tolerance) {
    within_tolerance_.emplace(ExprList{shape.within_tolerance}, times.first(2), context);
  }
  if (shape.later_is_closer)
    later_is_closer_.emplace(ExprList{shape.later_is_closer}, times, context);
  if (!shape.match_conjuncts.empty()) {
    match_filter_ = shape.make_filter(shape.match_conjuncts, context);
  }
}

Batch MatchChooser::join(Batch left, const Batch& right, uint32_t* matches, uint32_t* later) {
  std::span<const Vector> right_columns = right.columns;
  if (shape_.tests_times()) {
    const Vector& left_times = left.columns.back();
    drop_too_far(left_times, right_columns.back(), matches);
    if (later_is_closer_) {
      // A month back and a month ahead differ, so the tolerance may rule out the closer candidate.
      drop_too_far(left_times, right_columns.back(), later);
      choose_closer(left_times, right_columns.back(), matches, later);
    }
  }
  if (match_filter_) drop_rejected(left, right, matches);
  left.columns.resize(shape_.left_output_count);
  right_columns = right_columns.first(shape_.output.size() - shape_.left_output_count);
  if (!shape_.keeps_unmatched) drop_unmatched(left, matches);
  for (const Vector& column : right_columns) {
    left.columns.push_back(take_or_null(column, {matches, left.size}));
  }
  return left;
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

void MatchChooser::choose_closer(const Vector& left_times, const Vector& right_times,
                                 uint32_t* matches, const uint32_t* later) {
  const uint32_t size = left_times.size();
  const Batch times{{left_times, take_or_null(right_times, {matches, size}),
                     take_or_null(right_times, {later, size})},
                    size};
  const Vector is_closer = later_is_closer_->evaluate(times)[0].flattened();
  const auto* closer = is_closer.values<int8_t>();
  for (uint32_t row = 0; row < size; ++row) {
    const uint32_t chosen = closer[row] != 0 && later[row] != null_row ? later[row] : matches[row];
    matches[row] = chosen != null_row ? chosen : later[row];
  }
}

void MatchChooser::drop_rejected(const Batch& left, const Batch& right, uint32_t* matches) {
  matched_rows_.resize(left.size);
  tested_matches_.resize(left.size);
  uint32_t count = 0;
  for (uint32_t row = 0; row < left.size; ++row) {
    matched_rows_[count] = row;
    tested_matches_[count] = matches[row];
    count += matches[row] != null_row ? 1 : 0;
  }
  const Rows passed = match_filter_->passing(left, {matched_rows_.data(), count}, right,
                                             {tested_matches_.data(), count});
  if (passed.size() == count) return;
  std::fill_n(matches, left.size, null_row);
  for (const uint32_t pair : passed) matches[matched_rows_[pair]] = tested_matches_[pair];
}

void MatchChooser::drop_unmatched(Batch& left, uint32_t* matches) {
  matched_rows_.resize(left.size);
  uint32_t count = 0;
  for (uint32_t row = 0; row < left.size; ++row) {
    const uint32_t match = matches[row];
    matched_rows_[count] = row;
    matches[count] = match;
    count += match != null_row ? 1 : 0;
  }
  if (count < left.size) left = left.take({matched_rows_.data(), count});
}

}  // namespace asofdb
