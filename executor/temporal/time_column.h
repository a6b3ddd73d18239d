#pragma once

#include <optional>

#include "executor/temporal/time_order.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/nodes.h"

namespace asofdb {

class TableSnapshot;

// A join's time that is a column of a table, perhaps cast or shifted by a constant. That keeps the
// order, which is all that bounds and binary search need. Immutable.
class TimeColumn {
 public:
  // Nothing for any other time, or one that fails for some of the table's values. With
  // `must_keep_apart`, nor for one that makes different values equal.
  static std::optional<TimeColumn> find(const ExprPtr& time, bool must_keep_apart, const Scan& scan,
                                        const TableSnapshot& table, const FunctionContext& context);

  ColumnId id() const { return column_.id; }
  // In the table.
  uint32_t index() const { return column_.index; }
  Type stored_type() const { return stored_type_; }
  // Otherwise the ordinals are the stored values.
  bool is_computed() const { return !steps_.empty(); }
  // Whether two ordinals differ by as much as their stored values.
  bool keeps_distances() const;
  // Whether the table's partitions are sorted by these ordinals, and then by id.
  bool orders_partitions() const { return is_declared_ && !is_computed(); }

  void to_ordinals(const Vector& stored, Ordinal* ordinals) const;
  // From a comparable integer of the column's statistics.
  Ordinal to_ordinal(int64_t stored) const {
    return is_computed() ? computed_ordinal(stored) : stored;
  }

 private:
  explicit TimeColumn(const FunctionContext& context) : context_(&context) {}

  bool can_compute(const Value& min, const Value& max) const;
  Ordinal computed_ordinal(int64_t stored) const;

  const FunctionContext* context_;
  ScanColumn column_{};
  Type stored_type_;
  bool is_declared_ = false;
  // Calls and casts, the outermost first. All but one of the arguments of each are constants.
  ExprList steps_;
};

}  // namespace asofdb
