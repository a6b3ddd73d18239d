// EXISTS needs one row and none of its values. So its select list makes no volatile call, and an
// uncorrelated one gets LIMIT 1 where reading on could fail, have an effect or never end.

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool asks_only_for_a_row(const Join& join) {
  const bool tests_existence =
      join.type == JoinType::Mark || join.type == JoinType::Semi || join.type == JoinType::Anti;
  return tests_existence && !columns_read(join).intersects(output_set(join.right()));
}

// PostgreSQL keeps the select list of a query with aggregates, windows or set-returning functions.
bool drop_volatile_results(PlanNode& subquery) {
  auto* project = subquery.as<Project>();
  if (!project) return false;
  const PlanKind below = project->input()->kind;
  if (below == PlanKind::Aggregate || below == PlanKind::Window) return false;
  return std::erase_if(project->assignments,
                       [](const Assignment& result) { return is_volatile(*result.expr); }) > 0;
}

bool must_stop_early(const PlanNode& subquery) {
  const auto reads_cte = [](const PlanNode& node) { return node.kind == PlanKind::CteScan; };
  return plan_may_raise(subquery) || effects_of_plan(subquery).changes_state() ||
         any_node(subquery, reads_cte);
}

}  // namespace

bool stop_exists_early(PlanPtr& node, RuleContext& /*context*/) {
  auto* join = node->as<Join>();
  if (!join || !asks_only_for_a_row(*join)) return false;
  PlanPtr& subquery = join->right();
  const bool changed = drop_volatile_results(*subquery);
  if (!free_columns(*subquery).empty() || !must_stop_early(*subquery)) return changed;
  auto first = make_node<Limit>(std::move(subquery));
  first->count = make_constant(Value::int8(1));
  subquery = std::move(first);
  return true;
}

}  // namespace asofdb
