// Filter mark (Mark join) => Semi join, and Filter NOT mark => Anti join. The latter only if the
// mark cannot be NULL: `x NOT IN (1, NULL)` keeps no row, where an anti join would keep some.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/keys.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool has_two_valued_mark(const Join& join) {
  if (!join.mark_test) return true;
  const auto has_value = [&](const ExprPtr& operand) {
    return is_never_null(*operand, join.left()) || is_never_null(*operand, join.right());
  };
  return std::ranges::all_of(conjuncts_of(join.mark_test), [&](const ExprPtr& test) {
    return test->is(ExprKind::Compare) && std::ranges::all_of(test->args, has_value);
  });
}

}  // namespace

bool mark_join_to_semi(PlanPtr& node, RuleContext& context) {
  auto* filter = node->as<Filter>();
  auto* join = filter ? node->input()->as<Join>() : nullptr;
  if (!join || join->type != JoinType::Mark) return false;
  const auto is_mark = [&](const ExprPtr& expr) {
    return expr->is(ExprKind::Column) && expr->column == join->mark;
  };
  const auto test = std::ranges::find_if(filter->conjuncts, [&](const ExprPtr& conjunct) {
    return is_mark(conjunct) || (conjunct->is(ExprKind::Not) && is_mark(conjunct->args[0]) &&
                                 has_two_valued_mark(*join));
  });
  if (test == filter->conjuncts.end()) return false;
  const bool wants_match = is_mark(*test);
  filter->conjuncts.erase(test);
  join->type = wants_match ? JoinType::Semi : JoinType::Anti;
  if (join->mark_test) join->conjuncts.push_back(std::move(join->mark_test));
  PlanPtr rows = extend_with(std::move(node->input()), {{join->mark, make_bool(wants_match)}},
                             context.columns);
  node = make_filter(std::move(rows), std::move(filter->conjuncts));
  return true;
}

}  // namespace asofdb
