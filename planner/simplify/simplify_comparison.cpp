#include "common/types/comparable.h"
#include "functions/expr/expr_analysis.h"
#include "functions/resolve/time_comparison.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify_parts.h"

namespace asofdb {
namespace {

bool is_null_safe(CompareOp op) {
  return op == CompareOp::NotDistinct || op == CompareOp::Distinct;
}

// In a zone that changes its offset, two days or local times may meet in one instant.
bool can_see_through(const Expr& cast, const ResolveContext& context) {
  if (is_widening_cast(cast)) return true;
  if (cast.type.has_nanoseconds() && changes_only_precision(cast)) return true;
  if (!cast.is(ExprKind::Cast) || !cast.type.is_timestamptz() || cast.type.typmod != no_typmod) {
    return false;
  }
  const Type from = cast.args[0]->type;
  const bool is_local = from.is(TypeId::Date) || (from.is_timestamp() && !from.is_timestamptz());
  return is_local && from.has_nanoseconds() == cast.type.has_nanoseconds() &&
         context.function_context.settings.time_zone == utc_time_zone();
}

// A value of the cast's source type with no other between it and a given constant.
struct NearestValue {
  Value value;
  std::weak_ordering order;  // relative to the constant
};

std::optional<NearestValue> nearest_before_cast(const Expr& cast, const ExprPtr& constant,
                                                const ResolveContext& context) {
  const Type source = cast.args[0]->type.without_typmod();
  if (!can_coerce(constant->type, source, Coercion::Explicit)) return std::nullopt;
  try {
    auto narrow = try_evaluate(coerce(constant, source, Coercion::Explicit, context), context);
    if (!narrow) return std::nullopt;
    const auto wide = try_evaluate(with_args(cast, {make_constant(*narrow)}), context);
    if (!wide) return std::nullopt;
    return NearestValue{*std::move(narrow), compare_values(*wide, constant->value)};
  } catch (const SqlError&) {
    return std::nullopt;  // out of the source type's range
  }
}

// CAST(x) op constant => x op' constant', which a scan can test without decoding.
ExprPtr move_cast_to_constant(const Expr& compare, const ResolveContext& context) {
  const Expr& cast = *compare.args[0];
  if (!can_see_through(cast, context)) return nullptr;
  const auto nearest = nearest_before_cast(cast, compare.args[1], context);
  if (!nearest) return nullptr;
  CompareOp op = compare.op;
  if (nearest->order != 0) {
    const bool is_below = nearest->order < 0;
    if (op == CompareOp::Less || op == CompareOp::LessEqual) {
      op = is_below ? CompareOp::LessEqual : CompareOp::Less;
    } else if (op == CompareOp::Greater || op == CompareOp::GreaterEqual) {
      op = is_below ? CompareOp::Greater : CompareOp::GreaterEqual;
    } else {
      return nullptr;
    }
  }
  return make_compare(op, cast.args[0], make_constant(nearest->value));
}

// A null pointer if there is nothing to improve.
ExprPtr improve_comparison(const Expr& compare, ExprUse use, const ResolveContext& context) {
  const ExprPtr& left = compare.args[0];
  const ExprPtr& right = compare.args[1];
  const CompareOp op = compare.op;
  if (!right->is(ExprKind::Constant)) {
    if (left->is(ExprKind::Constant)) return make_compare(mirror(op), right, left);
    const bool is_reflexive = op == CompareOp::Equal && left->is(ExprKind::Column) &&
                              same_expr(*left, *right) && use == ExprUse::Predicate;
    return is_reflexive ? make_is_not_null(left) : nullptr;
  }
  if (right->value.is_null()) {
    if (op == CompareOp::NotDistinct) return make_is_null(left);
    if (op == CompareOp::Distinct) return make_is_not_null(left);
    return is_volatile(*left) ? nullptr : make_constant(Value::null(TypeId::Bool));
  }
  if (op == CompareOp::NotDistinct && use == ExprUse::Predicate) {
    return make_compare(CompareOp::Equal, left, right);
  }
  if (left->type.is(TypeId::Bool) && (op == CompareOp::Equal || op == CompareOp::NotEqual)) {
    return right->value.is_true() == (op == CompareOp::Equal) ? left : make_not(left);
  }
  return is_null_safe(op) ? nullptr : move_cast_to_constant(compare, context);
}

}  // namespace

ExprPtr simplify_comparison(const ExprPtr& compare, ExprUse use, const ResolveContext& context) {
  const ExprPtr improved = improve_comparison(*compare, use, context);
  if (!improved) return compare;
  return use == ExprUse::Predicate ? simplify_predicate(improved, context)
                                   : simplify_value(improved, context);
}

ExprPtr simplify_in_list(const ExprPtr& in, const ResolveContext& context) {
  const ExprPtr& tested = in->args[0];
  if (in->args.size() == 2) {
    return simplify_value(make_compare(CompareOp::Equal, tested, in->args[1]), context);
  }
  if (!can_see_through(*tested, context)) return in;
  ExprList constants;
  for (size_t i = 1; i < in->args.size(); ++i) {
    if (in->args[i]->value.is_null()) return in;
    const auto nearest = nearest_before_cast(*tested, in->args[i], context);
    if (!nearest || nearest->order != 0) return in;
    constants.push_back(make_constant(nearest->value));
  }
  return make_in(tested->args[0], std::move(constants));
}

}  // namespace asofdb
