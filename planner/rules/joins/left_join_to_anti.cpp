// Filter r.b IS NULL (l LEFT JOIN r) => l ANTI JOIN r, with NULL for the right columns, provided
// that r.b cannot be NULL in a matched row.

#include <algorithm>

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/keys.h"
#include "planner/rules/rules.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

bool selects_unmatched(const Expr& test, const Join& join, const ResolveContext& context) {
  if (!test.is(ExprKind::IsNull) || !test.args[0]->is(ExprKind::Column)) return false;
  const Expr& tested = *test.args[0];
  const auto rejects = [&](const ExprPtr& conjunct) {
    return rejects_nulls(conjunct, {tested.column}, context);
  };
  return output_set(join.right()).contains(tested.column) &&
         (std::ranges::any_of(join.conjuncts, rejects) || is_never_null(tested, join.right()));
}

}  // namespace

bool left_join_to_anti(PlanPtr& node, RuleContext& context) {
  auto* filter = node->as<Filter>();
  auto* join = filter ? node->input()->as<Join>() : nullptr;
  if (!join || join->type != JoinType::Left || is_volatile_node(*join)) return false;
  const auto test = std::ranges::find_if(filter->conjuncts, [&](const ExprPtr& conjunct) {
    return selects_unmatched(*conjunct, *join, context.resolve);
  });
  if (test == filter->conjuncts.end()) return false;
  filter->conjuncts.erase(test);

  std::vector<Assignment> nulls;
  for (const ColumnId id : output_columns(*join->right())) {
    nulls.push_back({id, make_constant(Value::null(context.columns[id].type))});
  }
  // The NULLs take over the right columns' ids.
  ColumnMap renamed;
  join->right() = clone_plan(*join->right(), context.columns, renamed);
  rename_in_node(*join, renamed);
  join->type = JoinType::Anti;
  node = make_filter(extend_with(std::move(node->input()), std::move(nulls), context.columns),
                     std::move(filter->conjuncts));
  return true;
}

}  // namespace asofdb
