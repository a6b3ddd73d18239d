// Where an ASOF join's right input has no order, ties go to the greatest row by the right columns
// that the query uses. Sorting the input by those makes that the last row, as for any other input.
// The same goes for the ties that an ORDER BY leaves among rows that came to it in no order.

#include <unordered_map>
#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/column_uses.h"
#include "planner/properties/keys.h"
#include "planner/properties/row_order.h"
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

// Text decides last, between values that have no order or that are equal and yet differ, as 1.0 and
// 1.00.
void add_tie_keys(std::vector<SortKey>& keys, const ColumnList& used, RuleContext& context) {
  const auto as_text = [&](ColumnId id) -> SortKey {
    return {coerce(context.columns.ref(id), TypeId::Text, Coercion::Explicit, context.resolve)};
  };
  for (const ColumnId id : used) {
    const bool is_orderable = context.columns[id].type.is_orderable();
    keys.push_back(is_orderable ? SortKey{context.columns.ref(id)} : as_text(id));
  }
  for (const ColumnId id : used) {
    const Type type = context.columns[id].type;
    const bool may_differ = type.is_orderable() && !equal_means_identical(type) && !type.is_float();
    if (may_differ) keys.push_back(as_text(id));
  }
}

using ColumnsOfNodes = std::unordered_map<const PlanNode*, ColumnList>;
using CteDefinitions = std::unordered_map<CteId, const PlanNode*>;

// Whether this is a sort of keep_asof_order, which only restores the order of a join's left input.
bool restores_order(const Sort& sort) {
  const PlanNode& join = sort.input();
  if (join.kind != PlanKind::Join && join.kind != PlanKind::AsofJoin) return false;
  return join.left().kind == PlanKind::AssignUniqueId && sort.keys.size() == 1 &&
         columns_of(*sort.keys[0].expr).intersects(ColumnSet(columns_defined(join.left())));
}

// Whether the node's rows come in the same order on every run, once sorts have no ties.
bool has_fixed_order(const PlanNode& node, const CteDefinitions& ctes) {
  if (const auto* sort = node.as<Sort>(); sort && !restores_order(*sort)) return true;
  if (const auto* scan = node.as<CteScan>()) {
    return ctes.contains(scan->cte) && has_fixed_order(*ctes.at(scan->cte), ctes);
  }
  if (const auto* join = node.as<Join>()) {
    return (join->type == JoinType::Mark || join->type == JoinType::Single) &&
           has_fixed_order(node.left(), ctes);
  }
  switch (node.kind) {
    case PlanKind::Aggregate:
    case PlanKind::Window:
    case PlanKind::UnionAll:
    case PlanKind::RecursiveUnion: return false;
    case PlanKind::WithCte: return has_fixed_order(node.right(), ctes);
    default: return node.inputs.empty() || has_fixed_order(node.input(), ctes);
  }
}

// The sorts whose order breaks an ASOF join's ties, and whose own ties would fall by chance.
ColumnsOfNodes sorts_of_unordered_rows(PlanPtr& root) {
  CteDefinitions ctes;
  for_each_node(*root, [&](const PlanNode& node) {
    if (const auto* with = node.as<WithCte>()) ctes[with->cte] = &node.left();
  });
  ColumnsOfNodes sorts;
  rewrite_with_order_needs(root, [&](PlanPtr& node, OrderNeed need) {
    const auto* sort = node->as<Sort>();
    if (sort && need == OrderNeed::Written && !restores_order(*sort) &&
        !has_fixed_order(sort->input(), ctes)) {
      sorts[sort] = output_columns(*sort);
    }
    return false;
  });
  return sorts;
}

void complete_sorts(ColumnsOfNodes sorts, RuleContext& context) {
  rewrite_with_uses(context.plan, [&](PlanPtr& node, const UsedColumns& used) {
    auto* sort = node->as<Sort>();
    auto found = sorts.extract(sort);
    if (!found) return false;
    std::erase_if(found.mapped(), [&](ColumnId id) { return !used.contains(id); });
    add_tie_keys(sort->keys, found.mapped(), context);
    return true;
  });
}

}  // namespace

bool order_asof_ties(RuleContext& context) {
  // In the order of the query's text, which pruning may lose with a projection.
  ColumnsOfNodes right_columns;
  for_each_node(*context.plan.root, [&](const PlanNode& node) {
    const auto* join = node.as<AsofJoin>();
    if (join && !join->right_has_order) right_columns[join] = output_columns(join->right());
  });
  ColumnsOfNodes sorts = sorts_of_unordered_rows(context.plan.root);
  if (right_columns.empty() && sorts.empty()) return false;
  prune_columns(context);
  complete_sorts(std::move(sorts), context);
  rewrite_with_uses(context.plan, [&](PlanPtr& node, const UsedColumns& used) {
    auto* join = node->as<AsofJoin>();
    if (!join || std::exchange(join->right_has_order, true) || cannot_tie(*join)) return false;
    const ColumnSet own = columns_read(*join);
    ColumnList columns = right_columns.at(join);
    std::erase_if(columns, [&](ColumnId id) { return !used.contains(id) && !own.contains(id); });
    // The time leads, which changes no tie and spares the operator a sort.
    std::vector<SortKey> keys;
    if (is_harmless(*join->right_time)) keys.push_back({join->right_time});
    add_tie_keys(keys, columns, context);
    join->right() = make_sort(std::move(join->right()), std::move(keys));
    return true;
  });
  return true;
}

}  // namespace asofdb
