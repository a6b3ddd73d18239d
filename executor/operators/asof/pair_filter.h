#pragma once

#include <vector>

#include "executor/operators/asof/join_shape.h"
#include "functions/expr/evaluator.h"

namespace asofdb {

// Tests conjuncts of the join's output on pairs of payload rows. One for each worker.
class PairFilter {
 public:
  PairFilter(const ExprList& conjuncts, const JoinShape& shape, const FunctionContext& context);

  // The i, in order, for which left_rows[i] and right_rows[i] pass. At most a batch of pairs.
  // Valid until the next call.
  Rows passing(const Batch& left, Rows left_rows, const Batch& right, Rows right_rows);

 private:
  ColumnList choose_columns(const ExprList& conjuncts, const JoinShape& shape);

  // Positions in the payloads.
  std::vector<size_t> left_columns_;
  std::vector<size_t> right_columns_;
  Evaluator test_;
  std::vector<uint32_t> passed_;
};

}  // namespace asofdb
