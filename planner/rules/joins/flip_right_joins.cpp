// a RIGHT JOIN b => b LEFT JOIN a, which spares every other rule a case.

#include "planner/plan/join_nodes.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool flip_right_joins(PlanPtr& node, RuleContext&) {
  auto* join = node->as<Join>();
  if (!join || join->type != JoinType::Right) return false;
  join->type = JoinType::Left;
  std::swap(join->left(), join->right());
  return true;
}

}  // namespace asofdb
