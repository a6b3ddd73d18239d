// Removes a Sort whose order nothing above can see, such as one under a join or a sum. One under
// LIMIT, a window, string_agg or the right side of an ASOF join stays. Also removes one that asks
// for the order of gap filling: a grid can be far larger than its groups, and then streams.

#include <algorithm>

#include "functions/datetime/filled_buckets.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/window_node.h"
#include "planner/properties/row_order.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

// The columns by which the rows of gap filling ascend, and are unique. Empty for other rows.
ColumnList filled_order(const PlanNode& node) {
  if (node.kind == PlanKind::Filter) return filled_order(node.input());
  const auto* expansion = node.as<ExpandSets>();
  if (!expansion || expansion->calls.size() != 1 ||
      !is_filled_buckets(*expansion->calls[0].function)) {
    return {};
  }
  const auto* series = node.input().as<Window>();
  if (!series) return {};
  ColumnList order;
  for (const ExprPtr& key : series->partition_keys) {
    if (!key->is(ExprKind::Column)) return {};
    order.push_back(key->column);
  }
  order.push_back(expansion->calls[0].columns[0]);
  return order;
}

bool is_filled_in_order(const PlanNode& node, std::vector<SortKey> keys) {
  if (const auto* project = node.as<Project>()) {
    for (SortKey& key : keys) {
      if (!key.expr->is(ExprKind::Column)) return false;
      const auto found =
          std::ranges::find(project->assignments, key.expr->column, &Assignment::column);
      if (found == project->assignments.end()) return false;
      key.expr = found->expr;
    }
    return is_filled_in_order(node.input(), std::move(keys));
  }
  const ColumnList order = filled_order(node);
  const auto ascends_by = [](const SortKey& key, ColumnId column) {
    return key.expr->is(ExprKind::Column) && key.expr->column == column && !key.descending &&
           !key.nulls_first;
  };
  const auto [key, column] = std::ranges::mismatch(keys, order, ascends_by);
  return !order.empty() && (key == keys.end() || column == order.end());
}

bool is_needless_sort(const PlanNode& node, bool is_order_needed) {
  const auto* sort = node.as<Sort>();
  if (!sort || is_volatile_node(node)) return false;
  return !is_order_needed || (!sort->top && is_filled_in_order(node.input(), sort->keys));
}

}  // namespace

bool remove_sorts(RuleContext& context) {
  return rewrite_with_order_needs(context.plan.root, [](PlanPtr& node, bool is_order_needed) {
    bool changed = false;
    while (is_needless_sort(*node, is_order_needed)) {
      node = std::move(node->input());
      changed = true;
    }
    return changed;
  });
}

}  // namespace asofdb
