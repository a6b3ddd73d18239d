// Turns each dependent join into ordinary ones, after Neumann and Kemper, "Unnesting Arbitrary
// Queries" (2015). The innermost goes first, and treats columns from further out as constants.

#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/rules/subqueries/unnesting.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool has_no_bearing_on_existence(const PlanNode& node) {
  if (is_volatile_node(node)) return false;
  if (const auto* limit = node.as<Limit>()) {
    const ExprPtr& count = limit->count;
    return !limit->offset && count && count->is(ExprKind::Constant) &&
           (count->value.is_null() || count->value.as_integer() > 0);
  }
  if (const auto* aggregate = node.as<Aggregate>()) {
    return !aggregate->keys.empty() && aggregate->grouping_sets.empty();
  }
  return node.kind == PlanKind::Project || node.kind == PlanKind::Sort ||
         node.kind == PlanKind::DistinctOn || node.kind == PlanKind::Window;
}

// EXISTS asks only whether there is a row, so it does not evaluate its select list.
bool strip_exists(Join& join) {
  if (join.type != JoinType::Mark || columns_read(join).intersects(output_set(*join.right()))) {
    return false;
  }
  const bool strips = has_no_bearing_on_existence(*join.right());
  while (has_no_bearing_on_existence(*join.right())) {
    join.right() = std::move(join.right()->input());
  }
  return strips;
}

// A subquery in WHERE must not raise an error for a row that another conjunct has removed. That
// should not depend on an optional rule, so such conjuncts sink below the join here.
bool filter_before_subquery(PlanPtr& node) {
  auto* filter = node->as<Filter>();
  auto* join = filter ? node->input()->as<Join>() : nullptr;
  if (!join || (join->type != JoinType::Single && join->type != JoinType::Mark)) return false;
  const ColumnSet left = output_set(*join->left());
  ExprList before;
  ExprList after;
  for (const ExprPtr& conjunct : conjuncts_of(make_and(filter->conjuncts))) {
    const bool sinks = !is_volatile(*conjunct) && left.contains_all(columns_of(*conjunct));
    (sinks ? before : after).push_back(conjunct);
  }
  if (before.empty()) return false;
  join->left() = make_filter(std::move(join->left()), std::move(before));
  node = make_filter(std::move(node->input()), std::move(after));
  return true;
}

// The left operand of IN is a hash key, which the join computes for every left row.
bool guard_tested_operands(Join& join) {
  if (!join.mark_test || !may_raise(*join.mark_test)) return false;
  const ExprList guards = guards_of(join);
  const ColumnSet right = output_set(*join.right());
  if (guards.empty()) return false;
  join.mark_test = replace_parts(join.mark_test, [&](const ExprPtr& part) -> ExprPtr {
    if (columns_of(*part).intersects(right)) return nullptr;
    return may_raise(*part) ? only_if(guards, part, make_constant(Value::null(part->type))) : part;
  });
  return true;
}

// `tests` are the conjuncts of a filter directly above the join.
bool unnest(PlanPtr& node, const ExprList& tests, RuleContext& context) {
  Join& join = *node->as<Join>();
  const bool was_dependent = std::exchange(join.is_dependent, false);
  if (!was_dependent && join.type != JoinType::Single && join.type != JoinType::Mark) return false;
  bool changed = strip_exists(join) || was_dependent;
  changed |= guard_tested_operands(join);
  const ColumnSet outer = free_columns(*join.right()).intersection(output_set(*join.left()));
  if (outer.empty()) {
    // Its select list must still wait for the CASE that guards it.
    const bool needs_guard = any_expr(*join.right(), may_raise) && !guards_of(join).empty();
    return (needs_guard && lift_correlation(node, outer, context)) || changed;
  }
  if (splice_lateral_functions(node, context.columns)) return true;
  std::unique_ptr<WithCte> with = fence_subquery(join, outer, tests, context.columns);
  if (!lift_correlation(node, outer, context)) join_with_domain(node, outer, context);
  node = complete_with(std::move(with), std::move(node));
  return true;
}

bool unnest_below(PlanPtr& node, const ExprList& tests, RuleContext& context) {
  bool changed = filter_before_subquery(node);
  const auto* filter = node->as<Filter>();
  const ExprList own_tests = filter ? conjuncts_of(make_and(filter->conjuncts)) : ExprList();
  for (PlanPtr& input : node->inputs) changed |= unnest_below(input, own_tests, context);
  return (node->kind == PlanKind::Join && unnest(node, tests, context)) || changed;
}

}  // namespace

bool unnest_subqueries(RuleContext& context) {
  return unnest_below(context.plan.root, {}, context);
}

ExprList guards_of(const Join& join) {
  const ColumnSet right = output_set(join.right());
  ExprList guards;
  for (const ExprPtr& conjunct : join.conjuncts) {
    if (!is_volatile(*conjunct) && !columns_of(*conjunct).intersects(right)) {
      guards.push_back(conjunct);
    }
  }
  return guards;
}

ExprPtr only_if(const ExprList& conditions, ExprPtr value, const ExprPtr& otherwise) {
  for (size_t i = conditions.size(); i-- > 0;) value = make_case({conditions[i], value, otherwise});
  return value;
}

bool splice_lateral_functions(PlanPtr& node, ColumnTable& columns) {
  Join& join = *node->as<Join>();
  if (join.type != JoinType::Inner) return false;
  std::vector<PlanPtr*> chain{&join.right()};
  while (!is_one_row(**chain.back())) {
    const PlanKind kind = (*chain.back())->kind;
    if (kind != PlanKind::Project && kind != PlanKind::Filter && kind != PlanKind::ExpandSets) {
      return false;
    }
    chain.push_back(&(*chain.back())->input());
  }
  const ColumnList left = output_columns(*join.left());
  *chain.back() = make_filter(std::move(join.left()), guards_of(join));
  chain.pop_back();
  for (PlanPtr* link : chain) {
    if (auto* project = (*link)->as<Project>()) pass_on(*project, left, columns);
  }
  node = make_filter(std::move(join.right()), std::move(join.conjuncts));
  return true;
}

}  // namespace asofdb
