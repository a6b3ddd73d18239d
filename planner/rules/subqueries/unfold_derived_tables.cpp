// Merges the projection of a derived table, view or CTE into its parent: into another projection,
// or above a join, so that the joins on both sides of it are ordered together. Filters pass it by
// push_predicates_down.

#include <algorithm>

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/failures.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Makes the node read what the projection reads. False if an expression would grow too large.
bool read_through(PlanNode& node, const Project& project) {
  Substitution definitions;
  for (const Assignment& assignment : project.assignments) {
    if (!passes_on(assignment)) definitions[assignment.column] = assignment.expr;
  }
  return substitute_in_node(node, definitions);
}

bool merge_projections(PlanPtr& node) {
  const auto* lower = node->input()->as<Project>();
  if (!lower || lower->is_barrier || is_volatile_node(*lower) || !read_through(*node, *lower))
    return false;
  node->input() = std::move(node->input()->input());
  return true;
}

// Other projections stay below, where they may see fewer rows and leave fewer columns to carry.
bool hides_joins_or_renames(const Project& project) {
  const PlanNode* below = &project.input();
  while (below->kind == PlanKind::Filter) below = &below->input();
  return below->kind == PlanKind::Join ||
         std::ranges::all_of(project.assignments, [](const Assignment& assignment) {
           return assignment.expr->is(ExprKind::Column);
         });
}

// Above an outer join the expressions also see its padding, for which they must give NULL.
bool may_lift(const Join& join, size_t side, const Project& project, const RuleContext& context) {
  if (project.is_barrier || is_volatile_node(project)) return false;
  if (!hides_joins_or_renames(project) && !should_compute_late(project)) return false;
  if (join.type == JoinType::Inner || (side == 0 && join.type != JoinType::Full)) return true;
  if (join.type == JoinType::Semi || join.type == JoinType::Anti || join.type == JoinType::Mark) {
    return false;
  }
  const ColumnSet padded = output_set(project.input());
  return std::ranges::all_of(project.assignments, [&](const Assignment& assignment) {
    return is_null_on_padding(assignment.expr, padded, context.resolve);
  });
}

bool lift_projections(PlanPtr& node, RuleContext& context) {
  Join& join = *node->as<Join>();
  ColumnList outputs;
  Substitution lifted;
  bool changed = false;
  for (size_t side = 0; side < 2; ++side) {
    const auto* project = join.inputs[side]->as<Project>();
    if (!project || !may_lift(join, side, *project, context)) continue;
    if (!changed) outputs = output_columns(join);
    if (!read_through(join, *project)) continue;
    for (const auto& [column, expr] : project->assignments) lifted[column] = expr;
    join.inputs[side] = std::move(join.inputs[side]->input());
    changed = true;
  }
  if (!changed) return false;
  std::vector<Assignment> assignments = pass_through(outputs, context.columns);
  for (Assignment& assignment : assignments) assignment.expr = substitute(assignment.expr, lifted);
  node = make_project(std::move(node), std::move(assignments));
  return true;
}

}  // namespace

bool unfold_derived_tables(PlanPtr& node, RuleContext& context) {
  if (node->kind == PlanKind::Project) return merge_projections(node);
  return node->kind == PlanKind::Join && lift_projections(node, context);
}

}  // namespace asofdb
