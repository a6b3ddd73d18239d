#include "planner/ranges/implied_bounds.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/types/datetime/precision.h"
#include "functions/expr/expr_analysis.h"
#include "functions/ranges/range_limits.h"
#include "planner/properties/failures.h"
#include "planner/ranges/operand_forms.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/join_bounds.h"
#include "planner/simplify/order_preserving.h"

namespace asofdb {
namespace {

bool is_less(CompareOp op) {
  return op == CompareOp::Less || op == CompareOp::LessEqual;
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
    if (test->is(ExprKind::Or)) {
      const ImpliedBounds open_ended = of_alternatives(test->args);
      return open_ended.bounds.empty() ? hull_of(test->args) : open_ended;
    }
    if (is_call_to(*test, "overlaps", 4)) return of_overlap(test->args);
    if (const ExprPtr unless_null = true_where_null(*test)) {
      return of_alternatives(
          {unless_null, make_is_null(unless_null->args[0]), make_is_null(unless_null->args[1])});
    }
    if (!test->is(ExprKind::Compare) || (!is_less(test->op) && !is_less(mirror(test->op))))
      return {};
    return is_known_value(*test->args[1]) ? of_distance(*test) : of_mixed_operands(*test);
  }

 private:
  // compare_range_ends does not look inside an OR.
  std::vector<TimeBound> bounds_of_arm(const ExprPtr& arm) const {
    std::vector<TimeBound> bounds;
    for (const ExprPtr& conjunct : conjuncts_of(arm)) {
      ExprList tests = implied_range_comparisons(*conjunct, context_);
      tests.push_back(conjunct);
      for (const ExprPtr& test : tests) {
        for (const TimeBound& bound : find(test).bounds) bounds.push_back(bound);
      }
    }
    return bounds;
  }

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
      const auto bound = as_join_bound(CompareOp::LessEqual, end_of(earlier, false),
                                       end_of(1 - earlier, true), right_);
      if (!bound) return {};
      for (TimeBound& each : without_offset(*bound).bounds) implied.bounds.push_back(each);
    }
    return implied;
  }

  // `operand`, or those of its arguments that it is no better than for passing a comparison, unless
  // they are NULL: `greatest(a, b) < x` needs `a < x`.
  ExprList deciding_parts(const ExprPtr& operand, bool is_lesser) const {
    const ColumnSet read = columns_of(*operand);
    if (!read.intersects(right_) || right_.contains_all(read)) return {operand};
    if (operand->is(ExprKind::Coalesce)) return {operand->args[0]};
    return is_call_to(*operand, is_lesser ? "GREATEST" : "LEAST", 2) ? operand->args
                                                                     : ExprList{operand};
  }

  // As `greatest(a.starts, b.starts) < least(a.ends, b.ends)`, or `ts <= coalesce(until, ts)`.
  ImpliedBounds of_mixed_operands(const Expr& test) const {
    ImpliedBounds implied;
    for (const ExprPtr& a : deciding_parts(test.args[0], is_less(test.op))) {
      for (const ExprPtr& b : deciding_parts(test.args[1], !is_less(test.op))) {
        ExprList arms = {make_compare(test.op, a, b)};
        if (a != test.args[0]) arms.push_back(make_is_null(a));
        if (b != test.args[1]) arms.push_back(make_is_null(b));
        for (TimeBound& bound : of_alternatives(arms).bounds) implied.bounds.push_back(bound);
      }
    }
    return implied;
  }

  // The ranges of all the arms lie within these, as for BETWEEN SYMMETRIC.
  ImpliedBounds hull_of(const ExprList& arms) const {
    std::vector<TimeBound> lowers;
    std::vector<TimeBound> uppers;
    for (const ExprPtr& arm : arms) {
      std::optional<TimeBound> lower;
      std::optional<TimeBound> upper;
      for (const TimeBound& bound : bounds_of_arm(arm)) {
        (bound.is_upper ? upper : lower) = bound;
      }
      if (!lower && !upper) return {};
      if (lower) lowers.push_back(*lower);
      if (upper) uppers.push_back(*upper);
    }
    ImpliedBounds implied;
    for (const std::vector<TimeBound>* bounds : {&lowers, &uppers}) {
      const auto loosest = bounds->size() == arms.size() ? loosest_of(*bounds) : std::nullopt;
      if (loosest) implied.bounds.push_back(*loosest);
    }
    return implied;
  }

  // For bounds in one direction. Null unless they share an operand.
  std::optional<TimeBound> loosest_of(const std::vector<TimeBound>& bounds) const {
    TimeBound loosest = bounds[0];
    ExprList lefts = {loosest.left};
    ExprList rights = {loosest.right};
    for (const TimeBound& bound : bounds) {
      if (bound.left->type != loosest.left->type || bound.right->type != loosest.right->type) {
        return std::nullopt;
      }
      if (!same_expr(*bound.left, *loosest.left)) lefts.push_back(bound.left);
      if (!same_expr(*bound.right, *loosest.right)) rights.push_back(bound.right);
      loosest.offset = bound.is_upper ? std::max(loosest.offset, bound.offset)
                                      : std::min(loosest.offset, bound.offset);
    }
    if (lefts.size() > 1 && rights.size() > 1) return std::nullopt;
    const bool is_upper = loosest.is_upper;
    if (lefts.size() > 1) loosest.left = resolve_greatest_or_least(is_upper, lefts, context_);
    if (rights.size() > 1) loosest.right = resolve_greatest_or_least(!is_upper, rights, context_);
    loosest.is_strict = false;
    return loosest;
  }

  // For an inequality whose second operand is a constant.
  ImpliedBounds of_distance(const Expr& test) const {
    const std::optional<OperandDistance> distance = as_distance(test.args[0], context_);
    if (!distance || (distance->is_absolute && !is_less(test.op))) return {};
    const auto one_way = [&](const ExprPtr& a, const ExprPtr& b) -> ImpliedBounds {
      if (!counts_units(a->type)) return of_number_difference(a, b, test);
      const std::optional<Int128> units =
          distance->unit_seconds ? seconds_in_units(test, *distance->unit_seconds, a->type)
                                 : length_in_units(test.args[1]->value, a->type);
      return units ? of_difference(a, b, test.op, *units) : ImpliedBounds();
    };
    ImpliedBounds implied = one_way(distance->a, distance->b);
    if (distance->is_absolute && !implied.bounds.empty()) {
      implied.bounds.push_back(one_way(distance->b, distance->a).bounds.at(0));
    }
    implied.is_exact = implied.is_exact && !distance->unit_seconds;
    return implied;
  }

  // The test's constant, rounded so that the test passes at least what it did.
  std::optional<Int128> seconds_in_units(const Expr& test, double unit_seconds, Type time) const {
    const std::optional<double> limit = moderate_number(test.args[1], context_);
    if (!limit) return std::nullopt;
    const double units =
        *limit * unit_seconds * (time.has_nanoseconds() ? Nanos::per_second : Micros::per_second);
    if (!(std::abs(units) < static_cast<double>(max_bound_offset))) return std::nullopt;
    const auto slack = static_cast<Int128>(std::abs(units) * 0x1p-40) + 2;
    return static_cast<Int128>(units) + (is_less(test.op) ? slack : -slack);
  }

  // `a - b op units` is `a op b + units`.
  ImpliedBounds of_difference(const ExprPtr& a, const ExprPtr& b, CompareOp op,
                              Int128 units) const {
    const auto bound = as_join_bound(op, a, b, right_);
    if (!bound) return {};
    return of_inequality(*bound, bound->right == a ? units : -units);
  }

  // NaN is the greatest number, so only an upper limit rejects it.
  bool rejects_nan(const Expr& number) const {
    return std::ranges::any_of(conjuncts_, [&](const ExprPtr& conjunct) {
      const Expr& test = *without_prefilter(conjunct);
      return test.is(ExprKind::Compare) && is_less(test.op) && same_expr(*test.args[0], number) &&
             moderate_number(test.args[1], context_);
    });
  }

  // The same for floats or numerics. A float's difference is rounded, so its limit is widened.
  ImpliedBounds of_number_difference(const ExprPtr& a, const ExprPtr& b, const Expr& test) const {
    const auto sides = as_join_bound(test.op, a, b, right_);
    const std::optional<double> limit = moderate_number(test.args[1], context_);
    if (!sides || !limit || !a->type.is_number()) return {};
    if (!is_less(test.op) && !rejects_nan(*test.args[0])) return {};
    ExprList terms = {sides->left, test.args[1]};
    if (a->type.is_float()) {
      const double slack = std::abs(*limit) * (is_less(test.op) ? 0x1p-20 : -0x1p-20);
      terms = {as_float(sides->left), make_constant(Value::float8(*limit + slack))};
    }
    const ExprPtr edge = resolve_operator(sides->right == a ? "+" : "-", terms, context_);
    return {{{as_float(edge), as_float(sides->right), sides->is_upper}}};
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
