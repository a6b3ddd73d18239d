#pragma once

#include <optional>

#include "functions/expr/evaluator.h"
#include "storage/journal/time_spans.h"

namespace asofdb {

// The integers that are values of a type of time.
class TimeDomain {
 public:
  explicit TimeDomain(Type type);

  // They count from the least value to the greatest, with the infinities beside the finite ones.
  Int128 first_rank() const { return Int128{first_finite_} - (has_infinities_ ? 1 : 0); }
  Int128 last_rank() const { return Int128{last_finite_} + (has_infinities_ ? 1 : 0); }
  int64_t time_at(Int128 rank) const;
  // The span cut to values of the type, if it has any.
  std::optional<TimeBounds> values_in(TimeBounds span) const;
  // The least value that is not before the time, or else the greatest.
  Value value_from(int64_t time) const;
  // The conjuncts by which `time`, which has the type, lies in the span.
  ExprList test(const ExprPtr& time, TimeBounds span) const;

 private:
  Type type_;
  bool has_infinities_;
  int64_t least_;
  int64_t greatest_;
  int64_t first_finite_;
  int64_t last_finite_;
};

// Takes spans of time through an expression of one column that never falls as that rises, and back.
// It only evaluates the expression, and goes back by binary search, so it is right for buckets of
// any width, origin and zone. Where that fails, it takes the result to lie beyond all others.
class TimeMap {
 public:
  // The context must outlive it.
  TimeMap(ExprPtr expr, ColumnId column, const FunctionContext& context);

  // Spans that hold the result for each of these times. Each reaches to just before the next
  // result, so that neighbouring buckets make one span.
  TimeSpans image(const TimeSpans& times);
  // Exactly the times whose results are among these.
  TimeSpans preimage(const TimeSpans& results);
  // The greatest result that is not after the given one, or earliest_time.
  int64_t floor(int64_t result);

 private:
  std::optional<int64_t> evaluate(int64_t time);
  // The rank of the least time whose result is after this one. One past the last if there is none.
  Int128 first_rank_after(int64_t result);
  int64_t just_before_next(int64_t result);

  ExprPtr expr_;
  ColumnId column_;
  const FunctionContext& context_;
  Type type_;
  TimeDomain domain_;
  std::optional<Evaluator> evaluator_;
};

}  // namespace asofdb
