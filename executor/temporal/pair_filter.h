#pragma once

#include <span>
#include <vector>

#include "functions/expr/evaluator.h"

namespace asofdb {

// Tests conjuncts of a time join on pairs of payload rows. One for each worker.
class PairFilter {
 public:
  // `left` and `right` name the first columns of each payload.
  PairFilter(const ExprList& conjuncts, std::span<const ColumnId> left,
             std::span<const ColumnId> right, const FunctionContext& context);

  // The i, in order, for which left_rows[i] and right_rows[i] pass. At most a batch of pairs.
  // Valid until the next call.
  Rows passing(const Batch& left, Rows left_rows, const Batch& right, Rows right_rows);

 private:
  std::vector<ColumnId> choose_columns(const ExprList& conjuncts, std::span<const ColumnId> left,
                                       std::span<const ColumnId> right);

  // Positions in the payloads.
  std::vector<size_t> left_columns_;
  std::vector<size_t> right_columns_;
  Evaluator test_;
  std::vector<uint32_t> passed_;
};

}  // namespace asofdb
