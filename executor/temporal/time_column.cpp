#include "executor/temporal/time_column.h"

#include "functions/resolve/time_comparison.h"

namespace asofdb {

const Expr* TimeColumn::find(const Expr& time, const Settings& settings) {
  return column_with_same_ordinals(changes_only_precision(time) ? *time.args[0] : time, settings);
}

TimeColumn::TimeColumn(ExprPtr time, uint32_t index, const FunctionContext& context)
    : time_(std::move(time)),
      index_(index),
      changes_precision_(changes_only_precision(*time_)),
      context_(context) {}

void TimeColumn::to_ordinals(const Vector& stored, Ordinal* ordinals) const {
  if (!changes_precision_) return asofdb::to_ordinals(stored, ordinals);
  asofdb::to_ordinals(time_->function->kernel({{&stored, 1}, stored.size(), time_->type, context_}),
                      ordinals);
}

Ordinal TimeColumn::in_other_precision(int64_t stored) const {
  Ordinal ordinal = 0;
  to_ordinals(Vector::constant(Value::of_integer(time_->args[0]->type, stored), 1), &ordinal);
  return ordinal;
}

}  // namespace asofdb
