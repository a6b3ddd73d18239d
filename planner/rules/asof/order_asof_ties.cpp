// Where an ASOF join's right input has no order, ties go to the greatest row by the right columns
// that the query uses. Sorting the input by those makes that the last row, as for any other input.

#include <unordered_map>
#include <utility>

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/column_uses.h"
#include "planner/properties/keys.h"
#include "planner/rules/rules.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

bool cannot_tie(const AsofJoin& join) {
  ExprList equalities{make_compare(CompareOp::Equal, join.left_time, join.right_time)};
  for (const AsofKey& key : join.keys) {
    const CompareOp op = key.matches_nulls ? CompareOp::NotDistinct : CompareOp::Equal;
    equalities.push_back(make_compare(op, key.left, key.right));
  }
  return matches_at_most_once(join.right(), equalities);
}

// The time leads, which changes no tie and spares the operator a sort. Text decides last, between
// values that have no order or that are equal and yet differ, as 1.0 and 1.00.
std::vector<SortKey> tie_order(const AsofJoin& join, const ColumnList& used, RuleContext& context) {
  const auto as_text = [&](ColumnId id) -> SortKey {
    return {coerce(context.columns.ref(id), TypeId::Text, Coercion::Explicit, context.resolve)};
  };
  std::vector<SortKey> keys;
  if (is_harmless(*join.right_time)) keys.push_back({join.right_time});
  for (const ColumnId id : used) {
    const bool is_orderable = context.columns[id].type.is_orderable();
    keys.push_back(is_orderable ? SortKey{context.columns.ref(id)} : as_text(id));
  }
  for (const ColumnId id : used) {
    const Type type = context.columns[id].type;
    const bool may_differ = type.is_orderable() && !equal_means_identical(type) && !type.is_float();
    if (may_differ) keys.push_back(as_text(id));
  }
  return keys;
}

}  // namespace

bool order_asof_ties(RuleContext& context) {
  // In the order of the query's text, which pruning may lose with a projection.
  std::unordered_map<const PlanNode*, ColumnList> right_columns;
  for_each_node(*context.plan.root, [&](const PlanNode& node) {
    const auto* join = node.as<AsofJoin>();
    if (join && !join->right_has_order) right_columns[join] = output_columns(join->right());
  });
  if (right_columns.empty()) return false;
  prune_columns(context);
  rewrite_with_uses(context.plan, [&](PlanPtr& node, const UsedColumns& used) {
    auto* join = node->as<AsofJoin>();
    if (!join || std::exchange(join->right_has_order, true) || cannot_tie(*join)) return false;
    const ColumnSet own = columns_read(*join);
    ColumnList columns = right_columns.at(join);
    std::erase_if(columns, [&](ColumnId id) { return !used.contains(id) && !own.contains(id); });
    join->right() = make_sort(std::move(join->right()), tie_order(*join, columns, context));
    return true;
  });
  return true;
}

}  // namespace asofdb
