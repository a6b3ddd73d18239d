#include "planner/ranges/implied_bounds.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/types/datetime/arithmetic.h"
#include "common/types/datetime/precision.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "planner/properties/failures.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/join_bounds.h"
#include "planner/simplify/order_preserving.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

// Two of these can be added or subtracted in 64 bits.
constexpr Int128 max_bound_offset = Int128{1} << 61;
// Microseconds that lie beyond the range of nanoseconds stay there when moved by this much.
constexpr Int128 max_offset_under_added_digits = Int128{30} * micros_per_day;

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

// An interval or integer in the units that `time` stores, with a month as 30 days.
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

struct ShiftedOperand {
  ExprPtr base;
  Int128 offset = 0;
};

ShiftedOperand split_offset(const ExprPtr& expr, const Settings& settings);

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

// Only constants that move every value equally far.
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

// Whether `operand` is `column`, or that cast or shifted, and so is NULL exactly where it is.
bool is_null_with(const ExprPtr& operand, const Expr& column, const Settings& settings) {
  if (same_expr(*operand, column)) return true;
  if (operand->is(ExprKind::Cast)) return is_null_with(operand->args[0], column, settings);
  const auto inner = ordered_operand(*operand, settings);
  return inner && is_null_with(inner->operand, column, settings);
}

class BoundFinder {
 public:
  BoundFinder(const ExprList& conjuncts, const ColumnSet& right, const ResolveContext& context)
      : conjuncts_(conjuncts),
        right_(right),
        context_(context),
        settings_(context.function_context.settings) {}

  ImpliedBounds find(const ExprPtr& test) const {
    if (const auto bound = as_join_bound(*test, right_)) return of_inequality(*bound);
    if (const auto levels = as_row_bounds(*test, right_); !levels.empty()) {
      return {of_inequality(levels[0]).bounds};
    }
    if (test->is(ExprKind::Or)) return of_alternatives(test->args);
    if (is_call_to(*test, "overlaps", 4)) return of_overlap(test->args);
    if (const ExprPtr unless_null = true_where_null(*test)) {
      return of_alternatives(
          {unless_null, make_is_null(unless_null->args[0]), make_is_null(unless_null->args[1])});
    }
    const bool has_constant = test->is(ExprKind::Compare) && is_known_value(*test->args[1]);
    return has_constant ? of_distance(test->args[0], test->op, test->args[1]) : ImpliedBounds();
  }

 private:
  // The comparison in `coalesce(a < b, true)` or `(a < b) IS NOT FALSE`.
  static ExprPtr true_where_null(const Expr& test) {
    if (test.args.size() != 2 || !test.args[0]->is(ExprKind::Compare) ||
        !is_known_value(*test.args[1])) {
      return nullptr;
    }
    const bool passes_null = test.args[1]->value.is_true()
                                 ? test.is(ExprKind::Coalesce)
                                 : test.is(ExprKind::Compare) && test.op == CompareOp::Distinct;
    return passes_null ? test.args[0] : nullptr;
  }

  ExprPtr as_float(const ExprPtr& number) const {
    return coerce(number, TypeId::Float8, Coercion::Explicit, context_);
  }

  // Numerics are searched as floats, which keep their order but may make some equal.
  ImpliedBounds without_offset(const JoinBound& bound) const {
    const Type type = bound.right->type;
    if (type.is(TypeId::Numeric)) {
      return {{{as_float(bound.left), as_float(bound.right), bound.is_upper}}};
    }
    // An operand that fails must be replaced by an extreme value.
    const bool is_safe_time =
        type.is(TypeId::Time) && !may_raise(*bound.left) && !may_raise(*bound.right);
    if (!is_safe_time && !extreme_value(type, true)) return {};
    return {{{bound.left, bound.right, bound.is_upper, bound.is_strict}}, true};
  }

  ImpliedBounds of_inequality(const JoinBound& written, Int128 offset = 0) const {
    ImpliedBounds implied = without_offset(written);
    if (implied.bounds.empty() || !is_within(offset, max_bound_offset)) return {};
    TimeBound& bound = implied.bounds[0];
    const ShiftedOperand left = split_offset(bound.left, settings_);
    const ShiftedOperand right = split_offset(bound.right, settings_);
    bound.left = left.base;
    bound.right = right.base;
    bound.offset = static_cast<int64_t>(offset + left.offset - right.offset);
    return implied;
  }

  // Whether a comparison among the conjuncts rejects the rows where it is NULL.
  bool must_have_value(const ExprPtr& operand) const {
    return std::ranges::any_of(conjuncts_, [&](const ExprPtr& conjunct) {
      const auto bound = as_join_bound(*without_prefilter(conjunct), right_);
      return bound && (same_expr(*bound->left, *operand) || same_expr(*bound->right, *operand));
    });
  }

  // The operand, but the value that passes its bound most easily where one of the tests holds.
  ExprPtr opened(const ExprPtr& operand, ExprList tests, bool is_greatest) const {
    if (tests.empty()) return operand;
    const ExprPtr extreme = make_constant(extreme_value(operand->type, is_greatest).value());
    const bool only_for_null = std::ranges::all_of(tests, [&](const ExprPtr& test) {
      return test->is(ExprKind::IsNull) && is_null_with(operand, *test->args[0], settings_);
    });
    return only_for_null ? make_coalesce({operand, extreme})
                         : make_case({make_or(std::move(tests)), extreme, operand});
  }

  // An inequality, or else tests of one side that leave its interval open, as `valid_to IS NULL`.
  ImpliedBounds of_alternatives(const ExprList& arms) const {
    std::optional<JoinBound> inequality;
    ExprList left_tests;
    ExprList right_tests;
    for (const ExprPtr& arm : arms) {
      const ColumnSet read = columns_of(*arm);
      if (!read.intersects(right_)) {
        left_tests.push_back(arm);
      } else if (right_.contains_all(read)) {
        right_tests.push_back(arm);
      } else {
        if (inequality) return {};
        inequality = as_join_bound(*arm, right_);
        if (!inequality) return {};
      }
    }
    if (!inequality || inequality->right->type.is(TypeId::Time)) return {};
    ImpliedBounds implied{without_offset(*inequality).bounds};
    for (TimeBound& bound : implied.bounds) {
      // An open end passes even a NULL of the other side.
      const auto admit_null = [&](ExprPtr& operand, const ExprPtr& written, bool is_greatest) {
        if (must_have_value(written)) return;
        operand = opened(operand, {make_is_null(operand)}, is_greatest);
      };
      bound.left = opened(bound.left, left_tests, bound.is_upper);
      bound.right = opened(bound.right, right_tests, !bound.is_upper);
      if (!right_tests.empty()) admit_null(bound.left, inequality->left, !bound.is_upper);
      if (!left_tests.empty()) admit_null(bound.right, inequality->right, bound.is_upper);
      bound.is_strict = false;
    }
    return implied;
  }

  // A period's ends may come in either order, and one of them may be NULL.
  ImpliedBounds of_overlap(const ExprList& ends) const {
    const auto end_of = [&](size_t period, bool is_later) {
      const ExprPtr& a = ends[2 * period];
      const ExprPtr& b = ends[2 * period + 1];
      const CompareOp op = is_later ? CompareOp::Greater : CompareOp::Less;
      return make_case({make_compare(op, b, a), b, make_coalesce({a, b})});
    };
    ImpliedBounds implied;
    for (const size_t earlier : {0, 1}) {
      const auto bound = as_join_bound(
          *make_compare(CompareOp::LessEqual, end_of(earlier, false), end_of(1 - earlier, true)),
          right_);
      if (!bound) return {};
      for (TimeBound& each : without_offset(*bound).bounds) implied.bounds.push_back(each);
    }
    return implied;
  }

  // For `distance op limit`, where the limit is a constant.
  ImpliedBounds of_distance(const ExprPtr& distance, CompareOp op, const ExprPtr& limit) const {
    const bool is_absolute = is_call_to(*distance, "abs", 1) || is_call_to(*distance, "@", 1);
    if (is_absolute && op != CompareOp::Less && op != CompareOp::LessEqual) return {};
    const ExprPtr& signed_distance = is_absolute ? distance->args[0] : distance;
    const ExprPtr seconds_of = interval_in_seconds(*signed_distance);
    const Expr& difference = seconds_of ? *seconds_of : *signed_distance;
    if (!is_call_to(difference, "-", 2)) return {};
    const ExprPtr& a = difference.args[0];
    const ExprPtr& b = difference.args[1];
    if (a->type.id != b->type.id) return {};
    if (!counts_units(a->type)) {
      return is_absolute && a->type.is_number() ? of_close_numbers(a, b, limit) : ImpliedBounds();
    }
    if (seconds_of && !a->type.is_timestamp()) return {};
    const std::optional<Int128> units =
        seconds_of ? seconds_in_units(limit, op, a->type) : length_in_units(limit->value, a->type);
    if (!units) return {};
    ImpliedBounds implied = of_difference(a, b, op, *units);
    if (is_absolute && !implied.bounds.empty()) {
      implied.bounds.push_back(of_difference(b, a, op, *units).bounds.at(0));
    }
    implied.is_exact = implied.is_exact && !seconds_of;
    return implied;
  }

  // The `x` of `extract(epoch FROM x)`.
  static ExprPtr interval_in_seconds(const Expr& expr) {
    const bool is_epoch = (is_call_to(expr, "extract", 2) || is_call_to(expr, "date_part", 2)) &&
                          is_known_value(*expr.args[0]) && expr.args[0]->value.bytes() == "epoch";
    return is_epoch ? expr.args[1] : nullptr;
  }

  // Rounded so that `op` passes at least what it did.
  std::optional<Int128> seconds_in_units(const ExprPtr& seconds, CompareOp op, Type time) const {
    const std::optional<Value> value = try_evaluate(as_float(seconds), context_);
    if (!value) return std::nullopt;
    const double units =
        value->as<double>() * (time.has_nanoseconds() ? Nanos::per_second : Micros::per_second);
    if (!(std::abs(units) < static_cast<double>(max_bound_offset))) return std::nullopt;
    const auto slack = static_cast<Int128>(std::abs(units) * 0x1p-48) + 2;
    const bool is_upper = op == CompareOp::Less || op == CompareOp::LessEqual;
    return static_cast<Int128>(units) + (is_upper ? slack : -slack);
  }

  // `a - b op units` is `a op b + units`.
  ImpliedBounds of_difference(const ExprPtr& a, const ExprPtr& b, CompareOp op,
                              Int128 units) const {
    const auto bound = as_join_bound(*make_compare(op, a, b), right_);
    if (!bound) return {};
    return of_inequality(*bound, bound->right == a ? units : -units);
  }

  // `abs(a - b) <= limit` for floats or numerics. A float's difference is rounded, which twice the
  // limit allows for.
  ImpliedBounds of_close_numbers(const ExprPtr& a, const ExprPtr& b, const ExprPtr& limit) const {
    const auto sides = as_join_bound(*make_compare(CompareOp::Less, a, b), right_);
    const std::optional<Value> size = try_evaluate(as_float(limit), context_);
    if (!sides || !size || !(std::abs(size->as<double>()) < 1e30)) return {};
    const ExprPtr reach =
        a->type.is_float()
            ? simplify_value(resolve_operator("+", {limit, limit}, context_), context_)
            : limit;
    ImpliedBounds implied;
    for (const bool is_upper : {false, true}) {
      const ExprPtr edge = resolve_operator(is_upper ? "+" : "-", {sides->left, reach}, context_);
      implied.bounds.push_back({as_float(edge), as_float(sides->right), is_upper});
    }
    return implied;
  }

  const ExprList& conjuncts_;
  const ColumnSet& right_;
  const ResolveContext& context_;
  const Settings& settings_;
};

}  // namespace

ImpliedBounds implied_bounds(const ExprPtr& conjunct, const ExprList& conjuncts,
                             const ColumnSet& right, const ResolveContext& context) {
  if (is_volatile(*conjunct)) return {};
  return BoundFinder(conjuncts, right, context).find(without_prefilter(conjunct));
}

}  // namespace asofdb
