#pragma once

#include <vector>

#include "functions/expr/evaluator.h"
#include "planner/simplify/rising_steps.h"

// A *plateau* is a range of a column over which an expression has one value, as a bucket is.
namespace asofdb {

// The column, if the expression is likely to have wide plateaus on it: it rises with the column and
// rounds it, or it is a field such as the hour. Otherwise null.
const Expr* bucketed_column(const Expr& expr, const Settings& settings);

// Tells that a range is a plateau from the expression's values at its ends. Not thread-safe.
class Plateaus {
 public:
  struct Ranges {
    std::vector<int64_t> firsts;
    std::vector<int64_t> lasts;
  };
  struct Found {
    // For each range. It may miss a plateau, such as one near a change of a zone's offset.
    std::vector<uint8_t> is_plateau;
    // Flat. Only those of plateaus mean anything, and there may be none if no range is one.
    Vector values;
  };

  // The expression rises with a column, or has a `bucketed_column`.
  Plateaus(const ExprPtr& expr, const FunctionContext& context);

  Found find(Ranges ranges);

 private:
  struct Stage {
    RisingStep step;
    // For a function that repeats itself: the widest range whose ends tell anything.
    std::optional<int64_t> max_width;
    Evaluator evaluator;
  };

  static void prepare(const Stage& stage, Ranges& ranges, std::vector<uint8_t>& is_plateau);
  Vector evaluate_ends(Ranges& ranges, std::vector<uint8_t>& is_plateau);

  const FunctionContext& context_;
  Type column_type_;
  std::vector<Stage> stages_;  // the innermost first
};

}  // namespace asofdb
