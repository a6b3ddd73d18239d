#include "executor/operators/asof/pair_filter.h"

#include "functions/expr/expr_analysis.h"

namespace asofdb {

PairFilter::PairFilter(const ExprList& conjuncts, const JoinShape& shape,
                       const FunctionContext& context)
    : test_(conjuncts, choose_columns(conjuncts, shape), context) {}

ColumnList PairFilter::choose_columns(const ExprList& conjuncts, const JoinShape& shape) {
  const ColumnSet tested = columns_of(*make_and(conjuncts));
  ColumnList ids;
  for (size_t i = 0; i < shape.output.size(); ++i) {
    if (!tested.contains(shape.output[i])) continue;
    ids.push_back(shape.output[i]);
    if (i < shape.left_output_count) {
      left_columns_.push_back(i);
    } else {
      right_columns_.push_back(i - shape.left_output_count);
    }
  }
  return ids;
}

Rows PairFilter::passing(const Batch& left, Rows left_rows, const Batch& right, Rows right_rows) {
  if (left_rows.empty()) return {};
  Batch pairs{{}, static_cast<uint32_t>(left_rows.size())};
  for (const size_t i : left_columns_) pairs.columns.push_back(left.columns[i].take(left_rows));
  for (const size_t i : right_columns_) pairs.columns.push_back(right.columns[i].take(right_rows));
  passed_.resize(pairs.size);
  return {passed_.data(), test_.select(pairs, passed_.data())};
}

}  // namespace asofdb
