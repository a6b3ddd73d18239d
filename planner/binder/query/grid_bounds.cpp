#include "planner/binder/query/grid_bounds.h"

#include <utility>

#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

// Without the casts that a comparison or a call adds, which keep order and lose nothing.
ExprPtr without_promotion(const ExprPtr& expr) {
  if (!expr->is(ExprKind::Cast)) return expr;
  const Type from = expr->args[0]->type;
  const bool is_time = from.is_integer() || from.is_timestamp() || from.is(TypeId::Date);
  const bool is_promotion = is_time && from.id != expr->type.id &&
                            (expr->type.has_nanoseconds() || !from.has_nanoseconds()) &&
                            can_coerce(from, expr->type, Coercion::Implicit);
  return is_promotion ? without_promotion(expr->args[0]) : expr;
}

ExprPtr one_tick_of(Type time) {
  if (!time.is_timestamp()) return make_constant(Value::int4(1));
  const TypeId interval = time.has_nanoseconds() ? TypeId::IntervalNs : TypeId::Interval;
  return make_constant(Value::of(interval, Interval{1, 0, 0}));
}

// The least value of `type` that is above `bound` (Greater), or not below it (GreaterEqual).
ExprPtr least_time_that_is(CompareOp op, const ExprPtr& bound, Type type,
                           const ResolveContext& context) {
  ExprPtr rounded = coerce(bound, type, Coercion::Explicit, context);
  const bool is_exact = bound->type.id == type.id || bound->type.is_integer();
  if (is_exact && op == CompareOp::GreaterEqual) return rounded;
  const auto tick_later = [&](const ExprPtr& time) {
    return coerce(resolve_operator("+", {time, one_tick_of(type)}, context), type,
                  Coercion::Explicit, context);
  };
  if (is_exact) return tick_later(rounded);
  return make_case({resolve_comparison(op, rounded, bound, context), rounded, tick_later(rounded)});
}

ExprPtr narrowest(bool greatest, ExprList bounds, const ResolveContext& context) {
  if (bounds.size() < 2) return bounds.empty() ? nullptr : bounds[0];
  return resolve_greatest_or_least(greatest, std::move(bounds), context);
}

}  // namespace

Type grid_bound_type(Type time) {
  return time.is_integer() ? TypeId::Int8 : time.without_typmod();
}

GridBounds bounds_set_by(const ExprList& conjuncts, const ExprPtr& time,
                         const ColumnSet& row_columns, const ResolveContext& context) {
  using enum CompareOp;
  const ExprPtr column = without_promotion(time);
  ExprList starts;
  ExprList finishes;
  const auto add_bounds = [&](const ExprPtr& tested, CompareOp op, const ExprPtr& bound) {
    if (!same_expr(*without_promotion(tested), *column) || is_volatile(*bound) ||
        columns_of(*bound).intersects(row_columns)) {
      return;
    }
    const auto least = [&](CompareOp relation) {
      return coerce(least_time_that_is(relation, bound, grid_bound_type(column->type), context),
                    grid_bound_type(time->type), Coercion::Explicit, context);
    };
    if (op == Greater) starts.push_back(least(Greater));
    if (op == GreaterEqual || op == Equal) starts.push_back(least(GreaterEqual));
    if (op == Less) finishes.push_back(least(GreaterEqual));
    if (op == LessEqual || op == Equal) finishes.push_back(least(Greater));
  };
  for (const ExprPtr& conjunct : conjuncts) {
    for (const ExprPtr& test : conjuncts_of(conjunct)) {
      if (!test->is(ExprKind::Compare)) continue;
      add_bounds(test->args[0], test->op, test->args[1]);
      add_bounds(test->args[1], mirror(test->op), test->args[0]);
    }
  }
  return {narrowest(true, std::move(starts), context),
          narrowest(false, std::move(finishes), context)};
}

}  // namespace asofdb
