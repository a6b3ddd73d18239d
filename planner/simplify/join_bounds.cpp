#include "planner/simplify/join_bounds.h"

#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

bool equates_operands(const Expr& test, const JoinBound& bound) {
  if (!test.is(ExprKind::Compare) || test.op != CompareOp::Equal) return false;
  const auto is_pair = [&](size_t left) {
    return same_expr(*test.args[left], *bound.left) &&
           same_expr(*test.args[1 - left], *bound.right);
  };
  return is_pair(0) || is_pair(1);
}

// For `unequal OR (equal AND rest)`.
std::vector<JoinBound> bounds_of_arms(const Expr& unequal, const Expr& tie,
                                      const ColumnSet& right) {
  std::optional<JoinBound> first = as_join_bound(unequal, right);
  if (!first || !first->is_strict || !tie.is(ExprKind::And) || tie.args.size() != 2) return {};
  const size_t equal = equates_operands(*tie.args[0], *first) ? 0 : 1;
  if (!equates_operands(*tie.args[equal], *first)) return {};
  const Expr& rest = *tie.args[1 - equal];
  std::vector<JoinBound> bounds = as_row_bounds(rest, right);
  if (const auto last = as_join_bound(rest, right)) bounds = {*last};
  if (bounds.empty() || bounds[0].is_upper != first->is_upper) return {};
  first->is_strict = false;
  bounds.insert(bounds.begin(), *first);
  return bounds;
}

}  // namespace

ExprPtr JoinBound::comparison() const {
  const CompareOp op = is_strict ? CompareOp::Greater : CompareOp::GreaterEqual;
  return make_compare(is_upper ? op : mirror(op), left, right);
}

std::optional<JoinBound> as_join_bound(CompareOp op, const ExprPtr& a, const ExprPtr& b,
                                       const ColumnSet& right) {
  const bool is_upper = op == CompareOp::Less || op == CompareOp::LessEqual;
  if (!is_upper && op != CompareOp::Greater && op != CompareOp::GreaterEqual) return std::nullopt;
  const bool is_strict = op == CompareOp::Less || op == CompareOp::Greater;
  const ColumnSet of_a = columns_of(*a);
  const ColumnSet of_b = columns_of(*b);
  if (of_a.empty() || of_b.empty() || is_volatile(*a) || is_volatile(*b)) return std::nullopt;
  if (right.contains_all(of_a) && !right.intersects(of_b))
    return JoinBound{b, a, is_upper, is_strict};
  if (right.contains_all(of_b) && !right.intersects(of_a))
    return JoinBound{a, b, !is_upper, is_strict};
  return std::nullopt;
}

std::optional<JoinBound> as_join_bound(const Expr& conjunct, const ColumnSet& right) {
  if (!conjunct.is(ExprKind::Compare)) return std::nullopt;
  return as_join_bound(conjunct.op, conjunct.args[0], conjunct.args[1], right);
}

std::vector<JoinBound> as_row_bounds(const Expr& conjunct, const ColumnSet& right) {
  if (!conjunct.is(ExprKind::Or) || conjunct.args.size() != 2) return {};
  const size_t tie = conjunct.args[0]->is(ExprKind::And) ? 0 : 1;
  return bounds_of_arms(*conjunct.args[1 - tie], *conjunct.args[tie], right);
}

}  // namespace asofdb
