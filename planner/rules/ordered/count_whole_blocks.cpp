// Lets count(*) over a scan take the rows of whole parts and blocks from their statistics.
//
// Beside calls that read_leading_rows serves, as in `SELECT min(ts), max(ts), count(*)`, the count
// gets a scan of its own. Not if a filter reads another column, which both would then have to test.

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/rules/asof/first_row_forms.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

bool is_plain_count(const AggregateCall& call) {
  return call.args.empty() && !call.filter && call.function->name() == "count";
}

bool are_others_extremes_of_tested_columns(const Aggregate& aggregate) {
  ColumnSet ordered;
  for (const AggregateCall& call : aggregate.calls) {
    if (is_plain_count(call)) continue;
    const std::optional<FirstRowForm> form = extreme_row({call});
    if (!form || !form->order[0].expr->is(ExprKind::Column)) return false;
    ordered.add(form->order[0].expr->column);
  }
  return ordered.contains_all(columns_read(aggregate.input()));
}

}  // namespace

bool count_whole_blocks(PlanPtr& node, RuleContext& context) {
  auto* aggregate = node->as<Aggregate>();
  if (!aggregate || !is_scalar_aggregate(*node) || aggregate->counts_whole_blocks) return false;
  const auto* scan = aggregate->input()->as<Scan>();
  std::vector<AggregateCall>& calls = aggregate->calls;
  if (!scan || scan->sample || std::ranges::none_of(calls, is_plain_count)) return false;
  if (std::ranges::all_of(calls, is_plain_count)) return aggregate->counts_whole_blocks = true;
  if (!are_others_extremes_of_tested_columns(*aggregate) || is_volatile_plan(*node)) return false;
  ColumnMap renamed;
  auto counts = make_node<Aggregate>(clone_plan(*scan, context.columns, renamed));
  counts->counts_whole_blocks = true;
  std::ranges::copy_if(calls, std::back_inserter(counts->calls), is_plain_count);
  std::erase_if(calls, is_plain_count);
  node = make_join(JoinType::Inner, std::move(node), std::move(counts), {});
  return true;
}

}  // namespace asofdb
