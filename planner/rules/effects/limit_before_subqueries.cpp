// Repeats a LIMIT below the select list's correlated subqueries that have side effects. Unnested,
// they would run for every row before the LIMIT saw the first. Not WITH TIES.

#include <cstdint>
#include <optional>

#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"
#include "planner/rules/rules.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

std::optional<int64_t> rows_read_by(const Limit& limit, const ResolveContext& context) {
  if (!limit.count || !limit.tie_keys.empty()) return std::nullopt;
  const std::optional<Value> count = try_evaluate(limit.count, context);
  const std::optional<Value> offset =
      limit.offset ? try_evaluate(limit.offset, context) : Value::int8(0);
  if (!count || !offset || count->is_null()) return std::nullopt;
  const Int128 rows = count->as_integer() + (offset->is_null() ? 0 : offset->as_integer());
  if (rows < 0 || rows > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(rows);
}

}  // namespace

bool limit_before_subqueries(PlanPtr& node, RuleContext& context) {
  const auto* limit = node->as<Limit>();
  if (!limit) return false;
  PlanPtr* outer_rows = nullptr;
  // Each of these nodes yields one row for each that it reads.
  for (PlanNode* below = node->input().get();; below = below->inputs[0].get()) {
    auto* join = below->as<Join>();
    const bool is_subquery =
        join && (join->type == JoinType::Single || join->type == JoinType::Mark);
    if (!is_subquery && below->kind != PlanKind::Project) break;
    if (is_subquery && join->is_dependent && effects_of_plan(*join->right()).changes_state()) {
      outer_rows = &join->left();
    }
  }
  const std::optional<int64_t> rows =
      outer_rows ? rows_read_by(*limit, context.resolve) : std::nullopt;
  if (!rows) return false;
  auto first = make_node<Limit>(std::move(*outer_rows));
  first->count = make_constant(Value::int8(*rows));
  *outer_rows = std::move(first);
  return true;
}

}  // namespace asofdb
