#pragma once

#include "executor/temporal/time_order.h"
#include "functions/expr/evaluator.h"

namespace asofdb {

// A join's time that is a column of a table, perhaps in the other precision. That keeps the order,
// which is all that bounds and binary search need.
class TimeColumn {
 public:
  // The column that `time` is, or null.
  static const Expr* find(const Expr& time, const Settings& settings);

  TimeColumn(ExprPtr time, uint32_t index, const FunctionContext& context);

  // In the table.
  uint32_t index() const { return index_; }
  // If so, values that differ may have one ordinal.
  bool changes_precision() const { return changes_precision_; }

  void to_ordinals(const Vector& stored, Ordinal* ordinals) const;
  // From a comparable integer of the column's statistics.
  Ordinal to_ordinal(int64_t stored) const {
    return changes_precision_ ? in_other_precision(stored) : stored;
  }

 private:
  Ordinal in_other_precision(int64_t stored) const;

  ExprPtr time_;
  uint32_t index_;
  bool changes_precision_;
  const FunctionContext& context_;
};

}  // namespace asofdb
