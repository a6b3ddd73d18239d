// Copies what is known of a join key to its equals on the other side.
// Rows may be removed only from a side whose unmatched rows the join drops: both sides of an inner
// or semi join, and the right side of the others.

#include "functions/expr/expr_analysis.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/facts.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

bool restrict_side(PlanPtr& side, const Facts& known, const Facts& matched, RuleContext& context) {
  if (matched.restrictions().empty()) return false;
  const ColumnSet outputs = output_set(*side);
  ExprList fresh;
  for (const Facts::Restriction& restriction : matched.restrictions()) {
    if (outputs.contains(restriction.column) && !known.implies(restriction) &&
        !may_raise(*restriction.predicate)) {
      fresh.push_back(restriction.predicate);
    }
  }
  return add_implied_predicates(side, fresh, context);
}

// For `a IN (SELECT b ...)` a NULL b still counts, as it makes the mark NULL. So does any b when a
// is NULL, hence the predicate must show that a is not.
bool restrict_tested_column(Join& join, const Facts& left, RuleContext& context) {
  if (!join.mark_test || !is_equality(*join.mark_test) || !is_harmless(*join.mark_test)) {
    return false;
  }
  const auto sides = split_equality(*join.mark_test, output_set(*join.right()));
  if (!sides) return false;
  const Expr& tested = is_widening_cast(*sides->inside) ? *sides->inside->args[0] : *sides->inside;
  if (!tested.is(ExprKind::Column)) return false;
  ExprList fresh;
  for (const ExprPtr& copy : left.copied(sides->outside, sides->inside, context.resolve)) {
    if (!rejects_nulls(copy, {tested.column}, context.resolve)) continue;
    fresh.push_back(make_or({copy, make_is_null(context.columns.ref(tested.column))}));
  }
  return add_implied_predicates(join.right(), fresh, context);
}

}  // namespace

bool propagate_predicates(RuleContext& context) {
  bool changed = false;
  const auto visit = [&](PlanNode& node, const JoinFacts& facts) {
    changed |= restrict_side(node.right(), facts.right, facts.matched, context);
    auto* join = node.as<Join>();
    if (!join) return;
    if (join->type == JoinType::Inner || join->type == JoinType::Semi) {
      changed |= restrict_side(node.left(), facts.left, facts.matched, context);
    }
    changed |= restrict_tested_column(*join, facts.left, context);
  };
  visit_join_facts(*context.plan.root, context.columns, context.resolve, visit);
  return changed;
}

}  // namespace asofdb
