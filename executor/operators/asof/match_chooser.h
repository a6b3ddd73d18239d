#pragma once

#include <optional>
#include <vector>

#include "executor/operators/asof/join_shape.h"
#include "functions/expr/evaluator.h"

namespace asofdb {

// Turns left rows and their closest candidates into the join's output. One for each worker.
class MatchChooser {
 public:
  MatchChooser(const JoinShape& shape, const FunctionContext& context);

  // `left` and `right` are payloads. `matches` has a row of `right`, or null_row, for each left
  // row. For nearest, `later` has the forward candidates. Both are overwritten.
  Batch join(Batch left, const Batch& right, uint32_t* matches, uint32_t* later);

 private:
  void drop_too_far(const Vector& left_times, const Vector& right_times, uint32_t* rows);
  void choose_closer(const Vector& left_times, const Vector& right_times, uint32_t* matches,
                     const uint32_t* later);
  void drop_rejected(const Batch& left, const Batch& right, uint32_t* matches);
  void drop_unmatched(Batch& left, uint32_t* matches);

  const JoinShape& shape_;
  std::optional<Evaluator> within_tolerance_;
  std::optional<Evaluator> later_is_closer_;
  std::optional<PairFilter> match_filter_;
  std::vector<uint32_t> matched_rows_;
  std::vector<uint32_t> tested_matches_;
};

}  // namespace asofdb
