#pragma once

#include "planner/estimate/column_estimates.h"
#include "planner/join_order/cost_model.h"

namespace asofdb {

// A join's conjuncts, as the executor will use them.
struct JoinCondition {
  JoinCondition(const ExprList& conjuncts, const ExprPtr& mark_test, const ColumnSet& right);
  explicit JoinCondition(const Join& join);

  std::vector<EquatedColumns> keys;
  ExprList others;
  ColumnSet right_columns;
};

struct OtherConjuncts {
  double share;  // of the pairs with equal keys, those that pass
  bool has_range;
};
// For the conjuncts of a join that are not its keys, which `key_share` of all pairs pass.
OtherConjuncts estimate_others(const ExprList& others, const ColumnSet& right, double key_share,
                               const ColumnEstimates& columns);

// The rows that a join yields for each left row. Not for the types that keep or yield right rows.
double rows_per_left_row(JoinType type, const JoinCondition& condition, double right_rows,
                         const ColumnEstimates& columns);

// For a join whose own rows and whose inputs are estimated.
JoinWork work_of(const Join& join);

}  // namespace asofdb
