#include "planner/ranges/operand_forms.h"

#include <cmath>

#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/precision.h"
#include "functions/resolve/time_comparison.h"
#include "planner/simplify/order_preserving.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

// Microseconds that lie beyond the range of nanoseconds stay there when moved by this much.
constexpr Int128 max_offset_under_added_digits = Int128{30} * micros_per_day;

ShiftedOperand split_offset_under_cast(const ExprPtr& cast, const Settings& settings) {
  const bool adds_digits = without_added_digits(cast) != cast;
  const auto operand = ordered_operand(*cast, settings);
  const bool keeps_units = operand && operand->keeps_apart && counts_units(cast->args[0]->type) &&
                           cast->type.is_timestamp() == cast->args[0]->type.is_timestamp() &&
                           cast->type.is_integer() == cast->args[0]->type.is_integer();
  if (!adds_digits && !keeps_units) return {cast};
  const auto [base, offset] = split_offset(cast->args[0], settings);
  if (offset == 0 || (adds_digits && !is_within(offset, max_offset_under_added_digits))) {
    return {cast};
  }
  return {with_args(*cast, {base}), offset * (adds_digits ? Nanos::per_micro : 1)};
}

// The `x` of `extract(epoch FROM x)`.
ExprPtr interval_in_seconds(const Expr& expr) {
  const bool is_epoch = (is_call_to(expr, "extract", 2) || is_call_to(expr, "date_part", 2)) &&
                        is_known_value(*expr.args[0]) && expr.args[0]->value.bytes() == "epoch";
  return is_epoch ? expr.args[1] : nullptr;
}

// Seconds that are multiplied or divided by a positive constant, as for minutes.
std::optional<OperandDistance> as_scaled_distance(const Expr& expr, const ResolveContext& context) {
  const bool multiplies = is_call_to(expr, "*", 2);
  if (!multiplies && !is_call_to(expr, "/", 2)) return std::nullopt;
  const size_t side = multiplies && is_known_value(*expr.args[0]) ? 0 : 1;
  const std::optional<double> factor = moderate_number(expr.args[side], context);
  if (!factor || *factor < 1e-30) return std::nullopt;
  std::optional<OperandDistance> distance = as_distance(expr.args[1 - side], context);
  if (!distance || !distance->unit_seconds) return std::nullopt;
  *distance->unit_seconds *= multiplies ? 1 / *factor : *factor;
  return distance;
}

}  // namespace

bool is_call_to(const Expr& expr, std::string_view name, size_t arg_count) {
  return expr.is(ExprKind::Call) && expr.args.size() == arg_count && expr.function->name == name;
}

bool is_known_value(const Expr& expr) {
  return expr.is(ExprKind::Constant) && !expr.value.is_null();
}

bool is_within(Int128 offset, Int128 limit) {
  return offset <= limit && offset >= -limit;
}

bool counts_units(Type type) {
  return type.is_timestamp() || type.is(TypeId::Date) || type.is_integer();
}

std::optional<Int128> length_in_units(const Value& length, Type time) {
  const Type type = length.type();
  if (!time.is_timestamp()) {
    return type.is_integer() ? std::optional(length.as_integer()) : std::nullopt;
  }
  if (!type.is_interval() || (type.has_nanoseconds() && !time.has_nanoseconds())) {
    return std::nullopt;
  }
  if (type.has_nanoseconds()) return interval_span<Nanos>(length.as<Interval>());
  return interval_span(length.as<Interval>()) * (time.has_nanoseconds() ? Nanos::per_micro : 1);
}

std::optional<double> moderate_number(const ExprPtr& constant, const ResolveContext& context) {
  if (!is_known_value(*constant) || !constant->type.is_number()) return std::nullopt;
  const std::optional<Value> value =
      try_evaluate(coerce(constant, TypeId::Float8, Coercion::Explicit, context), context);
  if (!value || !(std::abs(value->as<double>()) < 1e30)) return std::nullopt;
  return value->as<double>();
}

ShiftedOperand split_offset(const ExprPtr& expr, const Settings& settings) {
  if (!counts_units(expr->type)) return {expr};
  if (expr->is(ExprKind::Cast)) return split_offset_under_cast(expr, settings);
  const bool adds = is_call_to(*expr, "+", 2);
  if (!adds && !is_call_to(*expr, "-", 2)) return {expr};
  const size_t side = adds && is_known_value(*expr->args[0]) ? 0 : 1;
  const Expr& amount = *expr->args[side];
  const ExprPtr& operand = expr->args[1 - side];
  if (!is_known_value(amount) || operand->type.id != expr->type.id) return {expr};
  const std::optional<Int128> length = length_in_units(amount.value, expr->type);
  if (!length ||
      (amount.type.is_interval() && !has_fixed_length(amount.value, expr->type, settings))) {
    return {expr};
  }
  ShiftedOperand shifted = split_offset(operand, settings);
  shifted.offset += adds ? *length : -*length;
  return is_within(shifted.offset, max_bound_offset) ? shifted : ShiftedOperand{expr};
}

std::optional<OperandDistance> as_distance(const ExprPtr& expr, const ResolveContext& context) {
  if (is_call_to(*expr, "-", 2)) {
    if (expr->args[0]->type.id != expr->args[1]->type.id) return std::nullopt;
    return OperandDistance{expr->args[0], expr->args[1]};
  }
  if (is_call_to(*expr, "abs", 1) || is_call_to(*expr, "@", 1)) {
    std::optional<OperandDistance> distance = as_distance(expr->args[0], context);
    if (distance) distance->is_absolute = true;
    return distance;
  }
  if (const ExprPtr interval = interval_in_seconds(*expr)) {
    std::optional<OperandDistance> distance = as_distance(interval, context);
    if (!distance || !distance->a->type.is_timestamp()) return std::nullopt;
    distance->unit_seconds = 1;
    return distance;
  }
  if (expr->is(ExprKind::Cast) && expr->type.is(TypeId::Float8)) {
    const std::optional<OperandDistance> distance = as_distance(expr->args[0], context);
    return distance && (distance->unit_seconds || distance->a->type.is_float()) ? distance
                                                                                : std::nullopt;
  }
  return as_scaled_distance(*expr, context);
}

}  // namespace asofdb
