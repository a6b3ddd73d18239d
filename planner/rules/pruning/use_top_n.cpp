// Tells a Sort under LIMIT how many rows are needed. Not WITH TIES, where that is not known.

#include "planner/plan/plan_analysis.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

std::optional<uint64_t> constant_count(const Expr& count) {
  if (!count.is(ExprKind::Constant) || count.value.is_null()) return std::nullopt;
  const Int128 rows = count.value.as_integer();
  return rows < 0 ? std::nullopt : std::optional(static_cast<uint64_t>(rows));
}

}  // namespace

bool use_top_n(PlanPtr& node, RuleContext&) {
  const auto* limit = node->as<Limit>();
  if (!limit || !limit->count || !limit->tie_keys.empty()) return false;
  const std::optional<uint64_t> count = constant_count(*limit->count);
  const std::optional<uint64_t> offset = limit->offset ? constant_count(*limit->offset) : 0;
  PlanNode* below = node->input().get();
  while (below->kind == PlanKind::Project) below = below->input().get();
  auto* sort = below->as<Sort>();
  if (!count || !offset || !sort) return false;
  sort->top = *count + *offset;
  return true;
}

}  // namespace asofdb
