// Turns each dependent join into ordinary ones, after Neumann and Kemper, "Unnesting Arbitrary
// Queries" (2015). The innermost goes first, and treats columns from further out as constants.

#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_effects.h"
#include "planner/properties/failures.h"
#include "planner/properties/sharing.h"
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

// A subquery must not raise an error for a row that another conjunct has removed. That
// should not depend on an optional rule, so such conjuncts sink below the join here.
bool filter_before_subquery(PlanPtr& node) {
  auto* filter = node->as<Filter>();
  auto* join = filter ? node->input()->as<Join>() : nullptr;
  if (!join || !joins_subquery(*join)) return false;
  const ColumnSet left = output_set(*join->left());
  ColumnSet added = output_set(*join);
  added.remove_all(left);
  // A correlation is easier to unnest from above the join, so it sinks only to avert an error.
  const bool needs_guard = join->is_dependent && subquery_may_raise(*join);
  ExprList before;
  ExprList after;
  for (const ExprPtr& conjunct : conjuncts_of(make_and(filter->conjuncts))) {
    const ColumnSet read = columns_of(*conjunct);
    const bool sinks = !is_volatile(*conjunct) && !is_recheck(conjunct) &&
                       (needs_guard ? !read.intersects(added) : left.contains_all(read));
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

// An uncorrelated subquery would run before any outer row is read. A semi join with the first row
// of `outer` that passes the guards keeps it from running if there is no such row.
void await_outer_row(Join& join, const PlanNode& outer, ColumnTable& columns) {
  ColumnMap renamed;
  PlanPtr outer_rows = clone_plan(outer, columns, renamed);
  ExprList guards = guards_of(join);
  for (ExprPtr& guard : guards) guard = rename_columns(guard, renamed);
  auto first = make_node<Limit>(make_filter(std::move(outer_rows), std::move(guards)));
  first->count = make_constant(Value::int8(1));
  auto gate = make_join(JoinType::Semi, std::move(join.right()), std::move(first), {});
  gate->keeps_left_order = true;
  join.right() = std::move(gate);
}

void run_only_if_reached(PlanPtr& node, ColumnTable& columns) {
  Join& join = *node->as<Join>();
  std::unique_ptr<WithCte> with;
  if (!is_cheap_to_repeat(*join.left())) with = store_rows(join.left(), columns);
  await_outer_row(join, *join.left(), columns);
  node = complete_with(std::move(with), std::move(node));
}

const PlanNode& without_subqueries(const PlanNode& node) {
  const auto* join = node.as<Join>();
  return join && only_adds_columns(*join) ? without_subqueries(*node.inputs[0]) : node;
}

// The first outer row is computed twice. Storing the rows instead would compute them all, though a
// LIMIT may need few.
bool keep_effects_from_empty_input(Join& join, ColumnTable& columns) {
  if (!effects_of_plan(*join.right()).changes_state()) return false;
  const PlanNode& outer = without_subqueries(*join.left());
  if (is_one_row(outer) || is_volatile_plan(outer)) return false;
  await_outer_row(join, outer, columns);
  return true;
}

bool guard_uncorrelated(PlanPtr& node, RuleContext& context) {
  Join& join = *node->as<Join>();
  const PlanNode& subquery = *join.right();
  if (guards_of(join).empty()) {
    return only_adds_columns(join) && keep_effects_from_empty_input(join, context.columns);
  }
  if (!any_node(subquery, node_may_raise)) return false;
  const bool only_list_fails = subquery.kind == PlanKind::Project && !is_barrier(subquery) &&
                               !any_node(subquery.input(), node_may_raise);
  if (!only_list_fails || !lift_correlation(node, {}, context)) {
    run_only_if_reached(node, context.columns);
  }
  return true;
}

bool unnest(PlanPtr& node, RuleContext& context) {
  Join& join = *node->as<Join>();
  if (!joins_subquery(join)) return false;
  const bool was_dependent = std::exchange(join.is_dependent, false);
  bool changed = strip_exists(join) || was_dependent;
  changed |= guard_tested_operands(join);
  const ColumnSet outer = free_columns(*join.right()).intersection(output_set(*join.left()));
  if (outer.empty()) return guard_uncorrelated(node, context) || changed;
  if (!splice_lateral_functions(node, context.columns) && !lift_correlation(node, outer, context)) {
    join_with_domain(node, outer, context);
  }
  return true;
}

bool unnest_below(PlanPtr& node, RuleContext& context) {
  bool changed = filter_before_subquery(node);
  for (PlanPtr& input : node->inputs) changed |= unnest_below(input, context);
  return (node->kind == PlanKind::Join && unnest(node, context)) || changed;
}

}  // namespace

bool unnest_subqueries(RuleContext& context) {
  return unnest_below(context.plan.root, context);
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
