#include "planner/ranges/range_conditions.h"

#include <algorithm>

#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/precision.h"
#include "common/types/numeric/numeric.h"
#include "functions/expr/expr_analysis.h"
#include "planner/ranges/implied_bounds.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Every two of them are tried together.
constexpr size_t max_considered_bounds = 12;

struct BoundOfConjunct {
  TimeBound bound;
  size_t conjunct;
  // How many bounds together are the conjunct, or zero if none are.
  size_t exact_parts;
};

// Intervals are searched by their starts, which have the upper bound.
void order_bounds(TimeRange& range) {
  TimeBound& first = range.bounds.front();
  TimeBound& last = range.bounds.back();
  if (first.is_upper == last.is_upper) return;
  if (first.is_upper == has_right_points(range)) std::swap(first, last);
}

RangeCondition condition_of(const std::vector<BoundOfConjunct>& chosen, const ExprList& conjuncts) {
  RangeCondition condition;
  for (const BoundOfConjunct& each : chosen) condition.range.bounds.push_back(each.bound);
  order_bounds(condition.range);
  for (size_t i = 0; i < conjuncts.size(); ++i) {
    size_t parts = 0;
    bool is_replaced = false;
    bool can_fail = false;
    for (const auto& [bound, conjunct, exact_parts] : chosen) {
      if (conjunct != i) continue;
      is_replaced = ++parts == exact_parts;
      can_fail = can_fail || may_raise(*bound.left) || may_raise(*bound.right);
    }
    if (parts == 0) condition.unrelated.push_back(conjuncts[i]);
    if (!is_replaced) condition.remaining.push_back(conjuncts[i]);
    if (is_replaced && can_fail) condition.range.fallible_conjuncts.push_back(conjuncts[i]);
  }
  return condition;
}

// Of a timestamp, a date or a number, per microsecond or per one.
double stored_units(Type type) {
  if (type.is(TypeId::Date)) return 1.0 / micros_per_day;
  return type.has_nanoseconds() ? Nanos::per_micro : 1;
}

std::optional<double> rough_length(const Expr& amount, Type time) {
  if (!amount.is(ExprKind::Constant) || amount.value.is_null()) return std::nullopt;
  const Type type = amount.type;
  if (type.is_integer()) return static_cast<double>(amount.value.as_integer());
  if (type.is(TypeId::Float4)) return amount.value.as<float>();
  if (type.is(TypeId::Float8)) return amount.value.as<double>();
  if (type.is(TypeId::Numeric)) return numeric_of(amount.value).to_double();
  if (!type.is_interval()) return std::nullopt;
  const auto span = amount.value.as<Interval>();
  const Int128 ticks = type.has_nanoseconds() ? interval_span<Nanos>(span) : interval_span(span);
  return static_cast<double>(ticks) / stored_units(type) * stored_units(time);
}

}  // namespace

std::vector<RangeCondition> range_conditions(const ExprList& conjuncts, const ColumnSet& right,
                                             const ResolveContext& context) {
  std::vector<BoundOfConjunct> all;
  for (size_t i = 0; i < conjuncts.size() && all.size() < max_considered_bounds; ++i) {
    const auto [bounds, is_exact] = implied_bounds(conjuncts[i], conjuncts, right, context);
    for (const TimeBound& bound : bounds) all.push_back({bound, i, is_exact ? bounds.size() : 0});
  }
  std::vector<RangeCondition> conditions;
  for (size_t i = 0; i < all.size(); ++i) {
    for (size_t j = i + 1; j < all.size(); ++j) {
      conditions.push_back(condition_of({all[i], all[j]}, conjuncts));
    }
  }
  for (const BoundOfConjunct& each : all) conditions.push_back(condition_of({each}, conjuncts));
  return conditions;
}

TimeRange flipped(TimeRange range) {
  for (TimeBound& bound : range.bounds) {
    bound = {bound.right, bound.left, !bound.is_upper, bound.is_strict, -bound.offset};
  }
  order_bounds(range);
  return range;
}

void flip(RangeJoin& join) {
  std::swap(join.left(), join.right());
  if (join.type == JoinType::Left || join.type == JoinType::Right) {
    join.type = join.type == JoinType::Left ? JoinType::Right : JoinType::Left;
  }
  for (TimeJoinKey& key : join.keys) std::swap(key.left, key.right);
  join.range = flipped(std::move(join.range));
  join.extra_conjuncts.insert(join.extra_conjuncts.begin(), join.left_conjuncts.begin(),
                              join.left_conjuncts.end());
  join.left_conjuncts.clear();
}

// A time that fails passes both an upper and a lower bound, as only an interval can.
bool has_right_points(const TimeRange& range) {
  const TimeBound& first = range.bounds.front();
  const TimeBound& last = range.bounds.back();
  return same_expr(*first.right, *last.right) &&
         (first.is_upper == last.is_upper || !may_raise(*first.right));
}

RoughShift rough_shift(const ExprPtr& expr) {
  if (expr->is(ExprKind::Coalesce)) return rough_shift(expr->args[0]);
  const auto from_operand = [&](const ExprPtr& operand, double shift) {
    const RoughShift inner = rough_shift(operand);
    const double scale = stored_units(expr->type) / stored_units(operand->type);
    return RoughShift{inner.base, inner.shift * scale + shift, inner.scale * scale};
  };
  if (expr->is(ExprKind::Cast) && extreme_value(expr->args[0]->type, true)) {
    return from_operand(expr->args[0], 0);
  }
  if (expr->is(ExprKind::Cast) && expr->args[0]->type.is_number())
    return rough_shift(expr->args[0]);
  if (!expr->is(ExprKind::Call) || expr->args.size() != 2) return {expr};
  const std::string& name = expr->function->name;
  if (name != "+" && name != "-") return {expr};
  if (const auto length = rough_length(*expr->args[1], expr->type)) {
    return from_operand(expr->args[0], name == "+" ? *length : -*length);
  }
  const auto length = name == "+" ? rough_length(*expr->args[0], expr->type) : std::nullopt;
  return length ? from_operand(expr->args[1], *length) : RoughShift{expr};
}

std::optional<double> band_width(const TimeRange& range) {
  const TimeBound& lower = range.bounds.front();
  const TimeBound& upper = range.bounds.back();
  if (!has_right_points(range) || lower.is_upper == upper.is_upper) return std::nullopt;
  const RoughShift first = rough_shift(lower.left);
  const RoughShift last = rough_shift(upper.left);
  if (!same_expr(*first.base, *last.base)) return std::nullopt;
  return last.shift - first.shift + static_cast<double>(Int128{upper.offset} - lower.offset);
}

bool are_few_probes(double left_rows, double right_rows) {
  // A look-up costs about as much as reading this many right rows.
  constexpr double right_rows_per_probe = 64;
  return left_rows <= max_range_probes && left_rows * right_rows_per_probe <= right_rows;
}

}  // namespace asofdb
