#pragma once

#include <optional>

#include "executor/operators/plateau_grid.h"
#include "functions/expr/evaluator.h"
#include "planner/simplify/plateaus.h"

namespace asofdb {

// Evaluates an expression that has a `bucketed_column`. Neighbouring rows mostly lie in one bucket,
// which the values at their least and greatest time show, so few rows are evaluated at all. The
// result is then a constant or a small dictionary, which grouping is quickest with. One for each
// worker.
class BucketEvaluator {
 public:
  BucketEvaluator(ExprPtr expr, ColumnId column, const FunctionContext& context);

  Vector evaluate(const Vector& column);

 private:
  Vector evaluate_rows(const Vector& column);
  Vector evaluate_scattered(const Vector& column);
  Plateaus::Found find_plateaus(const Vector& column, uint32_t stretch_rows);
  std::optional<Vector> evaluate_stretches(const Vector& column);

  ExprPtr expr_;
  const FunctionContext& context_;
  Evaluator by_row_;
  std::optional<Plateaus> plateaus_;
  // Rows in no order have no such neighbours, so each vain try is followed by a longer pause.
  uint32_t pause_batches_ = 0;
  uint32_t batches_to_skip_ = 0;
  // For those there is a grid, which is made again whenever the rows that it has missed double.
  std::optional<PlateauGrid> grid_;
  uint64_t missed_rows_ = 0;
  uint64_t misses_for_next_grid_ = uint64_t{4} * PlateauGrid::max_cells;
};

}  // namespace asofdb
