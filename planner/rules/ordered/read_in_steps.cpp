// Has a sort that keeps only its top rows read its input in growing ranges of its first key, until
// it has enough. That serves what read_leading_rows cannot: buckets, groups, and joins that drop
// rows. The key must rise with a column of one scan, and nothing may be volatile, since the input
// is opened once for each range.

#include "planner/plan/nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/scanned_key.h"
#include "planner/rules/rules.h"

namespace asofdb {

bool read_in_steps(PlanPtr& node, RuleContext& context) {
  auto* sort = node->as<Sort>();
  if (!sort || !sort->top || sort->keys.empty() || sort->reads_in_steps) return false;
  const auto key = trace_to_scan(*sort->input(), sort->keys[0].expr, context.settings());
  sort->reads_in_steps = key && !key->scan->leading && !is_volatile_plan(*sort);
  return sort->reads_in_steps;
}

}  // namespace asofdb
