#include "executor/temporal/pair_filter.h"

#include "functions/expr/expr_analysis.h"

namespace asofdb {

PairFilter::PairFilter(const ExprList& conjuncts, std::span<const ColumnId> left,
                       std::span<const ColumnId> right, const FunctionContext& context)
    : test_(conjuncts, choose_columns(conjuncts, left, right), context) {}

std::vector<ColumnId> PairFilter::choose_columns(const ExprList& conjuncts,
                                                 std::span<const ColumnId> left,
                                                 std::span<const ColumnId> right) {
  const ColumnSet tested = columns_of(*make_and(conjuncts));
  std::vector<ColumnId> ids;
  const auto choose = [&](std::span<const ColumnId> payload, std::vector<size_t>& positions) {
    for (size_t i = 0; i < payload.size(); ++i) {
      if (!tested.contains(payload[i])) continue;
      ids.push_back(payload[i]);
      positions.push_back(i);
    }
  };
  choose(left, left_columns_);
  choose(right, right_columns_);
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
