#include "planner/rules/windows/window_range.h"

#include <algorithm>

#include "common/types/datetime/calendar.h"
#include "functions/expr/expr_analysis.h"
#include "planner/ranges/implied_bounds.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool is_cast_of(const Expr& cast, const Expr& operand) {
  return cast.is(ExprKind::Cast) && same_expr(*cast.args[0], operand);
}

// For a bound on a date's midnight, such as `q.day >= t.day - interval '1 week'`.
void bound_date_itself(TimeBound& bound, const ResolveContext& context) {
  const ExprPtr day = coerce(bound.left, TypeId::Date, Coercion::Explicit, context);
  const ExprPtr is_midnight = resolve_comparison(CompareOp::Equal, day, bound.left, context);
  const ExprPtr next_day = resolve_operator("+", {day, make_constant(Value::int4(1))}, context);
  const bool rounds_down = bound.is_upper != bound.is_strict;
  bound.left = rounds_down ? day : make_case({is_midnight, day, next_day});
  bound.right = bound.right->args[0];
  bound.offset /= micros_per_day;
}

// Where two bounds compare one right column in different types, makes `narrow` and `wide` agree.
void match_types(TimeBound& narrow, TimeBound& wide, const ResolveContext& context) {
  if (!is_cast_of(*wide.right, *narrow.right)) return;
  const Type from = narrow.right->type;
  const Type to = wide.right->type;
  if (from.is(TypeId::Date) && to.is(TypeId::Timestamp) && wide.offset % micros_per_day == 0) {
    bound_date_itself(wide, context);
  } else if (from.is_integer() && to.is_integer() && is_widening_cast(*wide.right)) {
    narrow.left = with_args(*wide.right, {narrow.left});
    narrow.right = wide.right;
  }
}

}  // namespace

std::optional<TimeRange> window_range(const ExprList& conjuncts, const ColumnSet& right,
                                      const ResolveContext& context) {
  TimeRange range;
  for (const ExprPtr& conjunct : conjuncts) {
    const auto [bounds, is_exact] = implied_bounds(conjunct, conjuncts, right, context);
    if (!is_exact) return std::nullopt;
    range.bounds.insert(range.bounds.end(), bounds.begin(), bounds.end());
  }
  for (TimeBound& narrow : range.bounds) {
    for (TimeBound& wide : range.bounds) match_types(narrow, wide, context);
  }
  const auto is_on_time = [&](const TimeBound& bound) {
    return same_expr(*bound.right, *range.right_time());
  };
  if (range.bounds.empty() || !std::ranges::all_of(range.bounds, is_on_time)) return std::nullopt;
  std::ranges::stable_sort(range.bounds, {}, &TimeBound::is_upper);
  return range;
}

}  // namespace asofdb
