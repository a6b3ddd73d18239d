#include "planner/properties/row_order.h"

#include <algorithm>
#include <map>

#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

bool shows_input_order(const AggregateCall& call) {
  return call.function->is_order_sensitive() && call.order.empty();
}

OrderNeed need_of_input(const PlanNode& node, size_t index, OrderNeed need) {
  const OrderNeed at_least_sorted = std::max(need, OrderNeed::Sorted);
  switch (node.kind) {
    case PlanKind::Filter:
    case PlanKind::Project:
    case PlanKind::ExpandSets: return is_volatile_node(node) ? at_least_sorted : need;
    case PlanKind::UnionAll: return need;
    case PlanKind::Aggregate:
      return std::ranges::any_of(node.as<Aggregate>()->calls, shows_input_order) ? OrderNeed::Sorted
                                                                                 : OrderNeed::None;
    // Sorting is stable, but only ASOF promises anything about ties.
    case PlanKind::Sort: return need == OrderNeed::Written ? need : OrderNeed::None;
    case PlanKind::Join:
      return index == 0 && node.as<Join>()->keeps_left_order ? need : OrderNeed::None;
    case PlanKind::JoinGraph: return OrderNeed::None;
    case PlanKind::AsofJoin:
      if (index == 0) return at_least_sorted;
      return node.as<AsofJoin>()->right_has_order ? OrderNeed::Written : OrderNeed::None;
    case PlanKind::WithCte: return need;
    default: return at_least_sorted;
  }
}

struct OrderWalk {
  const std::function<bool(PlanPtr&, OrderNeed)>& rewrite;
  std::map<CteId, OrderNeed> needs_of_readers;

  bool visit(PlanPtr& node, OrderNeed need) {
    bool changed = rewrite(node, need);
    if (const auto* scan = node->as<CteScan>()) {
      needs_of_readers[scan->cte] = std::max(needs_of_readers[scan->cte], need);
    }
    // From the last input, so that a CTE's readers come before its definition.
    for (size_t i = node->inputs.size(); i-- > 0;) {
      const auto* with = i == 0 ? node->as<WithCte>() : nullptr;
      changed |= visit(node->inputs[i],
                       with ? needs_of_readers[with->cte] : need_of_input(*node, i, need));
    }
    return changed;
  }
};

}  // namespace

bool rewrite_with_order_needs(PlanPtr& root,
                              const std::function<bool(PlanPtr&, OrderNeed)>& rewrite) {
  return OrderWalk{rewrite}.visit(root, OrderNeed::Sorted);
}

bool follows_left_input(const Join& join) {
  if (join.type == JoinType::Inner) return join.is_dependent || join.keeps_left_order;
  return join.type != JoinType::Full;
}

bool is_sorted(const PlanNode& node) {
  switch (node.kind) {
    case PlanKind::Sort: return true;
    case PlanKind::WithCte: return is_sorted(node.right());
    case PlanKind::Join: return follows_left_input(*node.as<Join>()) && is_sorted(node.left());
    case PlanKind::Filter:
    case PlanKind::Project:
    case PlanKind::ExpandSets:
    case PlanKind::AssignUniqueId:
    case PlanKind::Limit:
    case PlanKind::DistinctOn: return is_sorted(node.input());
    default: return false;
  }
}

}  // namespace asofdb
