// Makes a window join of a LATERAL or scalar subquery that aggregates a span of time:
//
//   (SELECT avg(q.bid) FROM q WHERE q.k = t.k AND q.ts BETWEEN t.ts - interval '1 min' AND t.ts)
//
// The results become columns of the left side, and what is above the aggregate stays a subquery. It
// may have GROUP BY, if the left row fixes the group. Not if a query further out is read too: once
// that is unnested, aggregate_in_windows finds the join.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/rules/asof/first_row_forms.h"
#include "planner/rules/subqueries/unnesting.h"
#include "planner/rules/windows/window_joins.h"

namespace asofdb {
namespace {

// The aggregate's row, if it has one, from the columns of the joins. A null pointer if they cannot
// compute it.
PlanPtr aggregated_row(const Aggregate& aggregate, const LiftedRows& lifted, WindowJoins& joins,
                       RuleContext& context) {
  std::vector<Assignment> results;
  for (const auto& [column, written] : aggregate.keys) {
    ExprPtr key = substitute(written, lifted.columns);
    if (!is_fixed_by_left_row(*key, lifted.predicates, joins.right_columns())) return nullptr;
    if (columns_of(*key).intersects(joins.right_columns())) {
      auto [function, args] = resolve_aggregate("any_value", {key}, context.resolve);
      key = joins.add({.function = std::move(function), .args = std::move(args)});
    }
    results.push_back({column, key});
  }
  for (AggregateCall call : aggregate.calls) {
    for (ExprPtr& arg : call.args) arg = substitute(arg, lifted.columns);
    for (SortKey& key : call.order) key.expr = substitute(key.expr, lifted.columns);
    if (call.filter) call.filter = substitute(call.filter, lifted.columns);
    results.push_back({call.column, joins.add(call)});
  }
  if (std::ranges::count(results, nullptr, &Assignment::expr) > 0) return nullptr;
  PlanPtr row = make_one_row();
  if (!aggregate.keys.empty()) row = make_filter(std::move(row), {joins.has_rows()});
  return make_project(std::move(row), std::move(results));
}

}  // namespace

bool join_window_subqueries(PlanPtr& node, RuleContext& context) {
  auto* join = node->as<Join>();
  if (!join || !join->is_dependent) return false;
  PlanPtr* below = &join->right();
  while (is_row_wise(**below)) below = &(*below)->input();
  const auto* aggregate = (*below)->as<Aggregate>();
  if (!aggregate || aggregate->calls.empty() || !aggregate->grouping_sets.empty() ||
      is_volatile_node(*join) || !free_columns(*join).empty()) {
    return false;
  }
  std::optional<LiftedRows> lifted =
      lift_rows(aggregate->input(), free_columns(*aggregate), context);
  if (!lifted) return false;
  std::optional<WindowJoins> joins =
      WindowJoins::plan(guards_of(*join), lifted->predicates, *lifted->rows, context);
  PlanPtr row = joins ? aggregated_row(*aggregate, *lifted, *joins, context) : nullptr;
  if (!row) return false;

  const ColumnList yielded = output_columns(*join);
  *below = std::move(row);
  std::vector<SortKey> order;
  if (join->keeps_left_order) order = {{number_rows(join->left(), "position", context.columns)}};
  join->left() = make_sort(joins->build(std::move(join->left()), std::move(lifted->rows)), order);
  node = make_project(std::move(node), pass_through(yielded, context.columns));
  return true;
}

}  // namespace asofdb
