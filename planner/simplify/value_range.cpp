#include "planner/simplify/value_range.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "common/types/value_list.h"
#include "functions/expr/expr_analysis.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

using RangeBound = std::optional<ValueRange::Bound>;

bool value_less(const Value& a, const Value& b) {
  return compare_values(a, b) < 0;
}

std::vector<Value> listed_values(const Expr& in) {
  std::vector<Value> values;
  for (size_t i = 1; i < in.args.size(); ++i) {
    if (!in.args[i]->value.is_null()) values.push_back(in.args[i]->value);
  }
  sort_distinct(values);
  return values;
}

// Whether `a` admits nothing that `b` does not.
bool is_as_tight(const RangeBound& a, const RangeBound& b, bool is_lower) {
  if (!b || !a) return !b;
  const std::weak_ordering order = compare_values(a->value, b->value);
  if (order == 0) return b->inclusive || !a->inclusive;
  return is_lower ? order > 0 : order < 0;
}

bool is_within_bounds(const Value& value, const ValueRange& range) {
  const RangeBound point = ValueRange::Bound{value, true};
  return is_as_tight(point, range.lower, true) && is_as_tight(point, range.upper, false);
}

ExprPtr is_among(const ExprPtr& tested, const std::vector<Value>& values) {
  if (values.size() == 1) return make_compare(CompareOp::Equal, tested, make_constant(values[0]));
  ExprList constants;
  for (const Value& value : values) constants.push_back(make_constant(value));
  return make_in(tested, std::move(constants));
}

ValueRange range_of_comparison(CompareOp op, const Value& value) {
  switch (op) {
    case CompareOp::Equal: return {.values = std::vector{value}};
    case CompareOp::NotEqual: return {.excluded = {value}};
    case CompareOp::Less:
    case CompareOp::LessEqual: return {.upper = {{value, op == CompareOp::LessEqual}}};
    default: return {.lower = {{value, op == CompareOp::GreaterEqual}}};
  }
}

}  // namespace

bool ValueRange::contains(const Value& value) const {
  if (is_null) return false;
  if (values) return std::binary_search(values->begin(), values->end(), value, value_less);
  return is_within_bounds(value, *this) &&
         !std::binary_search(excluded.begin(), excluded.end(), value, value_less);
}

bool ValueRange::is_within(const ValueRange& other) const {
  if (is_null) return other.is_null;
  if (values) {
    return std::ranges::all_of(*values, [&](const Value& value) { return other.contains(value); });
  }
  return !other.is_null && !other.values && is_as_tight(lower, other.lower, true) &&
         is_as_tight(upper, other.upper, false) &&
         std::ranges::none_of(other.excluded, [&](const Value& value) { return contains(value); });
}

void ValueRange::intersect(const ValueRange& other) {
  if (is_null && other.is_null) return;
  if (is_null || other.is_null || values || other.values) {
    std::vector<Value> kept = values ? *values : other.values.value_or(std::vector<Value>{});
    const ValueRange& limit = values ? other : *this;
    std::erase_if(kept, [&](const Value& value) { return !limit.contains(value); });
    *this = {.values = std::move(kept)};
    return;
  }
  if (!is_as_tight(lower, other.lower, true)) lower = other.lower;
  if (!is_as_tight(upper, other.upper, false)) upper = other.upper;
  excluded.insert(excluded.end(), other.excluded.begin(), other.excluded.end());
  std::erase_if(excluded, [&](const Value& value) { return !is_within_bounds(value, *this); });
  sort_distinct(excluded);
  if (lower && upper && !value_less(lower->value, upper->value)) {
    std::vector<Value> point;
    if (contains(lower->value)) point.push_back(lower->value);
    *this = {.values = std::move(point)};
  }
}

ExprList ValueRange::to_conjuncts(const ExprPtr& tested) const {
  if (is_null) return {make_is_null(tested)};
  if (values) return {values->empty() ? make_bool(false) : is_among(tested, *values)};
  ExprList conjuncts;
  const auto compare = [&](CompareOp op, const Value& value) {
    conjuncts.push_back(make_compare(op, tested, make_constant(value)));
  };
  if (lower) compare(lower->inclusive ? CompareOp::GreaterEqual : CompareOp::Greater, lower->value);
  if (upper) compare(upper->inclusive ? CompareOp::LessEqual : CompareOp::Less, upper->value);
  if (excluded.size() == 1) compare(CompareOp::NotEqual, excluded[0]);
  if (excluded.size() > 1) conjuncts.push_back(make_not(is_among(tested, excluded)));
  if (conjuncts.empty()) conjuncts.push_back(make_is_not_null(tested));
  return conjuncts;
}

ExprPtr tested_expr(const Expr& predicate) {
  switch (predicate.kind) {
    case ExprKind::IsNull:
    case ExprKind::IsNotNull:
    case ExprKind::In: return predicate.args[0];
    case ExprKind::Not: {
      const Expr& in = *predicate.args[0];
      if (!in.is(ExprKind::In) || in.args.size() < 2) return nullptr;
      const auto is_null = [](const ExprPtr& arg) { return is_null_constant(*arg); };
      return std::ranges::none_of(in.args, is_null) ? in.args[0] : nullptr;
    }
    case ExprKind::Compare: {
      const Expr& bound = *predicate.args[1];
      const bool is_plain =
          predicate.op != CompareOp::Distinct && predicate.op != CompareOp::NotDistinct;
      const bool has_value = bound.is(ExprKind::Constant) && !bound.value.is_null();
      return is_plain && has_value ? predicate.args[0] : nullptr;
    }
    default: return nullptr;
  }
}

ValueRange range_of(const Expr& predicate) {
  switch (predicate.kind) {
    case ExprKind::IsNull: return {.is_null = true};
    case ExprKind::In: return {.values = listed_values(predicate)};
    case ExprKind::Not: return {.excluded = listed_values(*predicate.args[0])};
    case ExprKind::Compare: return range_of_comparison(predicate.op, predicate.args[1]->value);
    default: return {};
  }
}

bool implies(const Expr& premise, const Expr& conclusion) {
  if (same_expr(premise, conclusion)) return true;
  const ExprPtr known = tested_expr(premise);
  const ExprPtr asked = tested_expr(conclusion);
  if (known && asked) {
    return same_expr(*known, *asked) && range_of(premise).is_within(range_of(conclusion));
  }
  const auto follows = [&](const ExprPtr& arm) { return implies(premise, *arm); };
  return conclusion.is(ExprKind::Or) && !premise.is(ExprKind::Or) &&
         std::ranges::any_of(conclusion.args, follows);
}

bool implies_all(const ExprList& premises, const ExprList& conclusions) {
  return std::ranges::all_of(conclusions, [&](const ExprPtr& conclusion) {
    const auto suffices = [&](const ExprPtr& premise) { return implies(*premise, *conclusion); };
    return std::ranges::any_of(premises, [&](const ExprPtr& premise) {
      return suffices(premise) ||
             (premise->is(ExprKind::Or) && std::ranges::all_of(premise->args, suffices));
    });
  });
}

}  // namespace asofdb
