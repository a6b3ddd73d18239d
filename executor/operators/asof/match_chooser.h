#pragma once

#include <optional>

#include "functions/expr/evaluator.h"
#include "planner/plan/join_nodes.h"

namespace asofdb {

// The tests on a left time and its candidate's right time. Either may be null.
struct MatchTests {
  // Throws 22023 for a bad tolerance.
  MatchTests(const AsofJoin& join, const FunctionContext& context);

  bool reads_times() const { return later_is_closer || within_tolerance; }

  ExprPtr later_is_closer;  // for nearest
  ExprPtr within_tolerance;
};

// Applies MatchTests to a batch of left rows. One for each worker.
class MatchChooser {
 public:
  MatchChooser(const MatchTests& tests, const FunctionContext& context);

  // `matches` and `later` are rows of `right_times`, or null_row. For nearest they are the earlier
  // and the later candidate; otherwise `later` is null. Leaves the chosen rows in `matches`.
  void choose(const Vector& left_times, const Vector& right_times, uint32_t* matches,
              uint32_t* later);

 private:
  void drop_too_far(const Vector& left_times, const Vector& right_times, uint32_t* rows);

  std::optional<Evaluator> within_tolerance_;
  std::optional<Evaluator> later_is_closer_;
};

}  // namespace asofdb
