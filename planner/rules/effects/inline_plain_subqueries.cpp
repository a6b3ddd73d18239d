// Replaces a scalar subquery such as (SELECT nextval('s')), which has side effects and no FROM, by
// its expression, so that its calls take their turn among the row's. Not an uncorrelated one that
// several rows read, since that runs once for them all.

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool attaches_subquery(const PlanNode& node) {
  const auto* join = node.as<Join>();
  return join && (join->type == JoinType::Single || join->type == JoinType::Mark);
}

bool is_one_row_with_subqueries(const PlanNode& node) {
  return attaches_subquery(node) ? is_one_row_with_subqueries(*node.inputs[0]) : is_one_row(node);
}

const Assignment* plain_result(const Join& join) {
  const auto* project = join.right().as<Project>();
  const bool is_plain = join.type == JoinType::Single && project &&
                        project->assignments.size() == 1 && is_one_row(project->input());
  return is_plain && !effects_of_node(*project).empty() ? &project->assignments[0] : nullptr;
}

// Looks through the subqueries that are attached for `reader`, which is a projection or a write.
bool inline_below(PlanNode& reader, bool runs_once) {
  bool changed = false;
  ColumnSet read_by_others;
  for (PlanPtr* link = &reader.inputs[0]; attaches_subquery(**link);) {
    Join& join = *(*link)->as<Join>();
    const Assignment* result = plain_result(join);
    if (result && !read_by_others.contains(result->column) &&
        (join.is_dependent || (runs_once && is_one_row_with_subqueries(join)))) {
      const Substitution definition = {{result->column, result->expr}};
      rewrite_exprs(reader, [&](ExprPtr& expr) { expr = substitute(expr, definition); });
      *link = std::move(join.left());
      changed = true;
      continue;
    }
    read_by_others.add_all(columns_read(join));
    read_by_others.add_all(free_columns(*join.right()));
    link = &join.left();
  }
  return changed;
}

bool inline_throughout(PlanNode& node, bool runs_once) {
  const auto* join = node.as<Join>();
  const bool repeats_second = node.kind == PlanKind::RecursiveUnion || (join && join->is_dependent);
  bool changed = false;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    changed |= inline_throughout(*node.inputs[i], runs_once && !(repeats_second && i == 1));
  }
  if (node.kind != PlanKind::Project && node.kind != PlanKind::Modify) return changed;
  return inline_below(node, runs_once) || changed;
}

}  // namespace

bool inline_plain_subqueries(RuleContext& context) {
  PlanNode& root = *context.plan.root;
  return !effects_of_plan(root).empty() && inline_throughout(root, true);
}

}  // namespace asofdb
