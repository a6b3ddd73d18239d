// Makes a tolerance a constant, and raises 22023 for an invalid one before any rule can remove its
// join. An argument of a generic plan is checked when it gets its value.

#include "functions/expr/evaluator.h"
#include "planner/plan/time_join_node.h"
#include "planner/rules/asof/tolerance.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool evaluate_asof_tolerance(PlanPtr& node, RuleContext& context) {
  auto* join = node->as<AsofJoin>();
  if (!join || !join->tolerance || join->tolerance->is(ExprKind::Parameter)) return false;
  const FunctionContext& functions = context.resolve.function_context;
  const bool is_computed = !join->tolerance->is(ExprKind::Constant);
  if (is_computed) join->tolerance = make_constant(evaluate_constant(join->tolerance, functions));
  tolerance_test(*join, functions);
  return is_computed;
}

}  // namespace asofdb
