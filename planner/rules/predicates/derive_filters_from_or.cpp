// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) can be tested only at the join, but it implies
// a.x IN (1, 3) and b.y IN (2, 4), which the scans can test. The OR itself stays.

#include "functions/expr/expr_analysis.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/failures.h"
#include "planner/rules/predicates/pushdown.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// A harmless predicate of `columns` alone that follows from `predicate`, or a null pointer.
ExprPtr consequence_for(const ExprPtr& predicate, const ColumnSet& columns) {
  const bool is_or = predicate->is(ExprKind::Or);
  if (!is_or && !predicate->is(ExprKind::And)) {
    const bool qualifies = columns.contains_all(columns_of(*predicate)) && is_harmless(*predicate);
    return qualifies ? predicate : nullptr;
  }
  ExprList parts;
  for (const ExprPtr& arg : predicate->args) {
    ExprPtr part = consequence_for(arg, columns);
    if (!part && is_or) return nullptr;
    if (part) parts.push_back(std::move(part));
  }
  if (parts.empty()) return nullptr;
  return is_or ? make_or(std::move(parts)) : make_and(std::move(parts));
}

void add_consequences(const ExprPtr& disjunction, const PlanNode& node, ExprList& out) {
  const auto* join = node.as<Join>();
  if (!join) {
    if (ExprPtr derived = consequence_for(disjunction, output_set(node))) out.push_back(derived);
    return;
  }
  if (join->type != JoinType::Full) add_consequences(disjunction, node.left(), out);
  if (join->type == JoinType::Inner) add_consequences(disjunction, node.right(), out);
}

bool filter_by_consequences(PlanPtr& input, const ExprList& conjuncts, RuleContext& context) {
  ExprList derived;
  for (const ExprPtr& conjunct : conjuncts) {
    const ExprPtr& predicate = without_prefilter(conjunct);
    if (predicate->is(ExprKind::Or)) add_consequences(predicate, *input, derived);
  }
  return add_implied_predicates(input, derived, context);
}

}  // namespace

bool derive_filters_from_or(PlanPtr& node, RuleContext& context) {
  if (auto* filter = node->as<Filter>(); filter && node->input()->kind == PlanKind::Join) {
    return filter_by_consequences(node->input(), filter->conjuncts, context);
  }
  auto* join = node->as<Join>();
  if (!join || join->type == JoinType::Full) return false;
  bool changed = filter_by_consequences(join->right(), join->conjuncts, context);
  if (join->type == JoinType::Inner || join->type == JoinType::Semi) {
    changed |= filter_by_consequences(join->left(), join->conjuncts, context);
  }
  return changed;
}

}  // namespace asofdb
