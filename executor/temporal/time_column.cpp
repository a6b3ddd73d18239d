#include "executor/temporal/time_column.h"

#include <algorithm>
#include <ranges>

#include "functions/expr/expr_analysis.h"
#include "planner/simplify/order_preserving.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// An offset may have become constant only now, as one row of a list.
ExprPtr with_constants_folded(const ExprPtr& expr, const FunctionContext& context) {
  return replace_parts(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->args.empty() || !columns_of(*part).empty()) return nullptr;
    return make_constant(evaluate_constant(make_or_null(part), context).retyped(part->type));
  });
}

// Such a cast makes equal only the times that lie beyond the finer type's range.
bool is_finer(Type type, Type than) {
  return than.is(TypeId::Date) || (type.has_nanoseconds() && !than.has_nanoseconds());
}

std::optional<ScanColumn> stored_column(const Scan& scan, ColumnId id) {
  for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
    const auto found = std::ranges::find(*columns, id, &ScanColumn::id);
    if (found != columns->end()) return *found;
  }
  return std::nullopt;
}

}  // namespace

std::optional<TimeColumn> TimeColumn::find(const ExprPtr& time, bool must_keep_apart,
                                           const Scan& scan, const TableSnapshot& table,
                                           const FunctionContext& context) {
  if (is_volatile(*time) || columns_of(*time).size() != 1) return std::nullopt;
  TimeColumn found(context);
  bool replaces_nulls = false;
  ExprPtr part = with_constants_folded(time, context);
  while (!part->is(ExprKind::Column)) {
    // These change nothing if no row is NULL or fails.
    if (part->is(ExprKind::Coalesce) || part->is(ExprKind::OrNull)) {
      replaces_nulls |= part->is(ExprKind::Coalesce);
      part = part->args[0];
      continue;
    }
    const auto inner = ordered_operand(*part, context.settings);
    if (!inner ||
        (must_keep_apart && !inner->keeps_apart && !is_finer(part->type, inner->operand->type))) {
      return std::nullopt;
    }
    found.steps_.push_back(std::exchange(part, inner->operand));
  }
  const std::optional<ScanColumn> column = stored_column(scan, part->column);
  if (!column) return std::nullopt;
  found.column_ = *column;
  found.stored_type_ = part->type;
  found.is_declared_ = table.is_time_column(column->index);
  if (column_with_same_ordinals(*time, context.settings) != nullptr) {
    found.steps_.clear();
    return found;
  }
  const ColumnStats stats = table.stats(column->index).stats;
  if ((replaces_nulls && stats.null_count > 0) || !found.can_compute(stats.min, stats.max)) {
    return std::nullopt;
  }
  return found;
}

bool TimeColumn::can_compute(const Value& min, const Value& max) const {
  if (steps_.empty() || !can_fail(*steps_[0]) || min.is_null() || max.is_null()) return true;
  // An infinity never fails, and so would hide a finite time that does.
  const auto is_extreme = [](const Value& bound, bool is_greatest) {
    const std::optional<Value> end = extreme_value(bound.type(), is_greatest);
    return end && end->as_integer() == bound.as_integer();
  };
  if (is_extreme(min, false) || is_extreme(max, true)) return false;
  try {
    for (const Value* bound : {&min, &max}) computed_ordinal(asofdb::to_ordinal(*bound));
  } catch (const SqlError&) {
    return false;
  }
  return true;
}

bool TimeColumn::keeps_distances() const {
  return std::ranges::all_of(steps_, [&](const ExprPtr& step) {
    return step->is(ExprKind::Call) && step->type.id == stored_type_.id;
  });
}

void TimeColumn::to_ordinals(const Vector& stored, Ordinal* ordinals) const {
  Vector times = stored;
  for (const ExprPtr& step : steps_ | std::views::reverse) {
    std::vector<Vector> args;
    for (const ExprPtr& arg : step->args) {
      args.push_back(arg->is(ExprKind::Constant) ? Vector::constant(arg->value, stored.size())
                                                 : times);
    }
    times = step->function->kernel({args, stored.size(), step->type, *context_});
  }
  asofdb::to_ordinals(times, ordinals);
}

Ordinal TimeColumn::computed_ordinal(int64_t stored) const {
  Ordinal ordinal = 0;
  to_ordinals(Vector::constant(Value::of_integer(stored_type_, stored), 1), &ordinal);
  return ordinal;
}

}  // namespace asofdb
