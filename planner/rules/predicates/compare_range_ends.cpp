// `r @> x` => `r @> x AND range_start(r) <= x AND range_end(r) >= x`, and likewise for `<@` and
// `&&`. The comparisons are what range joins, indexes and the bounds of blocks work with.

#include "functions/expr/expr_analysis.h"
#include "functions/ranges/range_limits.h"
#include "planner/plan/plan_analysis.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

// Nothing is gained for a stored range that is tested against a constant.
bool may_gain_by_comparisons(const Expr& test) {
  if (test.args.size() != 2 || !(test.args[0]->type.is_range() || test.args[1]->type.is_range()))
    return false;
  const auto varies = [&](size_t arg) { return !columns_of(*test.args[arg]).empty(); };
  const auto is_varying_element = [&](size_t arg) {
    return varies(arg) && !test.args[arg]->type.is_range();
  };
  return !is_volatile(test) &&
         ((varies(0) && varies(1)) || is_varying_element(0) || is_varying_element(1));
}

bool add_range_comparisons(ExprList& conjuncts, const ResolveContext& context) {
  const size_t written = conjuncts.size();
  for (size_t i = 0; i < written; ++i) {
    if (!may_gain_by_comparisons(*conjuncts[i])) continue;
    for (ExprPtr& implied : implied_range_comparisons(*conjuncts[i], context)) {
      conjuncts.push_back(std::move(implied));
    }
  }
  return conjuncts.size() > written;
}

}  // namespace

bool compare_range_ends(PlanPtr& node, RuleContext& context) {
  if (auto* filter = node->as<Filter>())
    return add_range_comparisons(filter->conjuncts, context.resolve);
  auto* join = node->as<Join>();
  return join && add_range_comparisons(join->conjuncts, context.resolve);
}

}  // namespace asofdb
