#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/simplify/expr_numbering.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify_parts.h"
#include "planner/simplify/value_range.h"

namespace asofdb {
namespace {

// The operands of an AND or OR, flattened, without duplicates and constants that change nothing.
// A constant that decides the result is returned alone.
ExprList significant_operands(const Expr& junction, ExprUse use) {
  const bool is_and = junction.is(ExprKind::And);
  const ExprPtr flat = is_and ? make_and(junction.args) : make_or(junction.args);
  ExprList kept;
  ExprNumbering seen;
  for (const ExprPtr& operand : flat->args) {
    const bool is_decided =
        operand->is(ExprKind::Constant) && (use == ExprUse::Predicate || !operand->value.is_null());
    if (is_decided && operand->value.is_true() != is_and) return {make_bool(!is_and)};
    if (!is_decided && (seen.add(operand) || is_volatile(*operand))) kept.push_back(operand);
  }
  return kept;
}

// Replaces each group of operands that test the same expression by what `merge` makes of them, if
// that is shorter. The result takes the place of the first, so that it still guards what follows.
template <typename Tested, typename Merge>
ExprList merge_by_tested(const ExprList& operands, Tested tested_of, Merge merge) {
  ExprNumbering tested;
  std::vector<std::vector<size_t>> groups;
  for (size_t i = 0; i < operands.size(); ++i) {
    const ExprPtr expr = tested_of(*operands[i]);
    if (!expr || is_volatile(*expr)) continue;
    const size_t number = tested.number_of(expr);
    groups.resize(tested.size());
    groups[number].push_back(i);
  }
  std::vector<ExprList> slots;
  for (const ExprPtr& operand : operands) slots.push_back({operand});
  for (size_t number = 0; number < groups.size(); ++number) {
    if (groups[number].size() < 2) continue;
    ExprList members;
    for (const size_t i : groups[number]) members.push_back(operands[i]);
    ExprList merged = merge(tested[number], members);
    if (merged.size() >= members.size()) continue;
    for (const size_t i : groups[number]) slots[i].clear();
    slots[groups[number][0]] = std::move(merged);
  }
  ExprList result;
  for (const ExprList& slot : slots) result.insert(result.end(), slot.begin(), slot.end());
  return result;
}

ExprList intersect_ranges(const ExprPtr& tested, const ExprList& conjuncts) {
  ValueRange range = range_of(*conjuncts[0]);
  // Exclusions are gathered first, as intersecting with each in turn would be quadratic.
  ExprList exclusions;
  for (const ExprPtr& conjunct : conjuncts) {
    if (conjunct->is(ExprKind::Compare) && conjunct->op == CompareOp::NotEqual) {
      exclusions.push_back(conjunct->args[1]);
    } else {
      range.intersect(range_of(*conjunct));
    }
  }
  if (!exclusions.empty()) range.intersect(range_of(*make_not(make_in(tested, exclusions))));
  return range.to_conjuncts(tested);
}

ExprPtr tested_for_equality(const Expr& arm) {
  const bool is_listing =
      arm.is(ExprKind::In) || (arm.is(ExprKind::Compare) && arm.op == CompareOp::Equal);
  return is_listing ? tested_expr(arm) : nullptr;
}

ExprList join_lists(const ExprPtr& tested, const ExprList& arms) {
  ExprList constants;
  for (const ExprPtr& arm : arms) {
    constants.insert(constants.end(), arm->args.begin() + 1, arm->args.end());
  }
  return {make_in(tested, std::move(constants))};
}

// The conjuncts that every arm has and that may be evaluated before the rest: one that can raise
// an error must not get ahead of any that guards it.
ExprNumbering common_conjuncts(const std::vector<ExprList>& arms) {
  ExprNumbering common;
  for (const ExprPtr& candidate : arms[0]) {
    if (is_volatile(*candidate)) continue;
    const bool must_lead = may_raise(*candidate);
    const auto has_candidate = [&](const ExprList& arm) {
      for (const ExprPtr& conjunct : arm) {
        if (same_expr(*conjunct, *candidate)) return true;
        if (must_lead && !common.find(*conjunct)) return false;
      }
      return false;
    };
    if (std::ranges::all_of(arms, has_candidate)) common.add(candidate);
  }
  return common;
}

// (a AND b) OR (a AND c) => a AND (b OR c). A null pointer if the arms share nothing.
ExprPtr factor_out_conjuncts(const ExprList& operands, ExprUse use) {
  std::vector<ExprList> arms;
  for (const ExprPtr& operand : operands) arms.push_back(conjuncts_of(operand));
  const ExprNumbering common = common_conjuncts(arms);
  if (common.size() == 0) return nullptr;
  ExprList rests;
  for (ExprList& arm : arms) {
    std::erase_if(arm, [&](const ExprPtr& conjunct) { return common.find(*conjunct).has_value(); });
    rests.push_back(make_and(std::move(arm)));
  }
  ExprList factors;
  for (size_t i = 0; i < common.size(); ++i) factors.push_back(common[i]);
  factors.push_back(simplify_or(make_or(std::move(rests)), use));
  return simplify_and(make_and(std::move(factors)), use);
}

}  // namespace

ExprPtr simplify_and(const ExprPtr& conjunction, ExprUse use) {
  ExprList operands = significant_operands(*conjunction, use);
  if (use == ExprUse::Predicate) {
    operands = merge_by_tested(operands, tested_expr, intersect_ranges);
    const auto is_false = [](const ExprPtr& operand) { return is_never_true(*operand); };
    if (std::ranges::any_of(operands, is_false)) return make_bool(false);
  }
  return operands == conjunction->args ? conjunction : make_and(std::move(operands));
}

ExprPtr simplify_or(const ExprPtr& disjunction, ExprUse use) {
  ExprList operands =
      merge_by_tested(significant_operands(*disjunction, use), tested_for_equality, join_lists);
  if (operands.size() > 1) {
    if (ExprPtr factored = factor_out_conjuncts(operands, use)) return factored;
  }
  return operands == disjunction->args ? disjunction : make_or(std::move(operands));
}

ExprPtr push_negation(const Expr& operand) {
  switch (operand.kind) {
    case ExprKind::Not: return operand.args[0];
    case ExprKind::IsNull: return make_is_not_null(operand.args[0]);
    case ExprKind::IsNotNull: return make_is_null(operand.args[0]);
    case ExprKind::Compare:
      return make_compare(negate(operand.op), operand.args[0], operand.args[1]);
    case ExprKind::And:
    case ExprKind::Or: {
      ExprList negated;
      for (const ExprPtr& arg : operand.args) negated.push_back(make_not(arg));
      return operand.is(ExprKind::And) ? make_or(std::move(negated)) : make_and(std::move(negated));
    }
    default: return nullptr;
  }
}

}  // namespace asofdb
