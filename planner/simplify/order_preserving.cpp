#include "planner/simplify/order_preserving.h"

#include <limits>

#include "common/types/datetime/calendar.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool is_instant_or_date(Type type) {
  return type.is_timestamp() || type.is(TypeId::Date);
}

std::optional<OrderedOperand> operand_of_cast(const Expr& cast, const Settings& settings) {
  const ExprPtr& operand = cast.args[0];
  const Type from = operand->type;
  if (!is_instant_or_date(from) || !is_instant_or_date(cast.type)) {
    if (!cast.type.is_number() || !is_widening_cast(cast)) return std::nullopt;
    return OrderedOperand{operand, true};
  }
  // A comparison gives the values beyond a type's range one place, at its end.
  if (from.is(TypeId::Date) || changes_only_precision(cast)) return OrderedOperand{operand, false};
  // Local time goes back when daylight saving ends, and a time that its start skips is moved on.
  const bool changes_zone = from.is_timestamptz() != cast.type.is_timestamptz();
  if (changes_zone && settings.time_zone != utc_time_zone()) return std::nullopt;
  return OrderedOperand{operand, changes_zone && cast.type.is_timestamp() &&
                                     cast.type.typmod == no_typmod &&
                                     from.has_nanoseconds() == cast.type.has_nanoseconds()};
}

std::optional<OrderedOperand> operand_of_shift(const Expr& call, const Settings& settings) {
  const std::string& name = call.function->name;
  if (call.args.size() != 2 || (name != "+" && name != "-")) return std::nullopt;
  const size_t constant = name == "+" && call.args[0]->is(ExprKind::Constant) ? 0 : 1;
  const Expr& offset = *call.args[constant];
  const ExprPtr& operand = call.args[1 - constant];
  if (!offset.is(ExprKind::Constant) || offset.value.is_null()) return std::nullopt;
  const Type time = operand->type;
  const bool is_shift =
      offset.type.is_interval()
          ? is_instant_or_date(time) && has_fixed_length(offset.value, time, settings)
          : offset.type.is_integer() && (time.is_integer() || time.is(TypeId::Date));
  if (!is_shift) return std::nullopt;
  return OrderedOperand{operand, true};
}

template <typename T>
Value limit_of(Type type, bool is_greatest) {
  using Limits = std::numeric_limits<T>;
  if constexpr (Limits::is_integer) {
    return Value::of(type, is_greatest ? Limits::max() : Limits::min());
  } else {
    return Value::of(type, is_greatest ? Limits::quiet_NaN() : -Limits::infinity());
  }
}

}  // namespace

std::optional<OrderedOperand> ordered_operand(const Expr& expr, const Settings& settings) {
  if (expr.is(ExprKind::Cast)) return operand_of_cast(expr, settings);
  if (expr.is(ExprKind::Call)) return operand_of_shift(expr, settings);
  return std::nullopt;
}

OrderedOperand innermost_ordered_operand(const ExprPtr& expr, const Settings& settings) {
  OrderedOperand found{expr, true};
  while (const auto inner = ordered_operand(*found.operand, settings)) {
    found = {inner->operand, found.keeps_apart && inner->keeps_apart};
  }
  return found;
}

bool rises_with(const ExprPtr& a, const ExprPtr& b, const Settings& settings) {
  for (ExprPtr part = a; !same_expr(*part, *b);) {
    const auto inner = ordered_operand(*part, settings);
    if (!inner) {
      const OrderedOperand base = innermost_ordered_operand(b, settings);
      return base.keeps_apart && same_expr(*part, *base.operand);
    }
    part = inner->operand;
  }
  return true;
}

bool has_fixed_length(const Value& interval, Type time, const Settings& settings) {
  const auto span = interval.as<Interval>();
  const bool days_vary = time.is_timestamptz() && settings.time_zone != utc_time_zone();
  return span.months == 0 && (span.days == 0 || !days_vary);
}

std::optional<Value> extreme_value(Type type, bool is_greatest) {
  if (type.is_timestamp() || type.is(TypeId::Int8)) return limit_of<int64_t>(type, is_greatest);
  if (type.is(TypeId::Date) || type.is(TypeId::Int4)) return limit_of<int32_t>(type, is_greatest);
  if (type.is(TypeId::Int2)) return limit_of<int16_t>(type, is_greatest);
  if (type.is(TypeId::Float8)) return limit_of<double>(type, is_greatest);
  if (type.is(TypeId::Float4)) return limit_of<float>(type, is_greatest);
  return std::nullopt;
}

}  // namespace asofdb
