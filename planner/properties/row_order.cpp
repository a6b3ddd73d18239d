#include "planner/properties/row_order.h"

#include <algorithm>
#include <set>
#include <span>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/window_node.h"

namespace asofdb {
namespace {

RowOrder as_written() {
  return {.written_within = 0};
}

bool is_wholly_written(const RowOrder& order) {
  return order.written_within == 0U;
}

RowOrder order_of_scan(const Scan& scan) {
  return scan.table->time && !scan.keeps_written_order ? RowOrder{.is_rearranged = true}
                                                       : as_written();
}

// Keeps the leading keys that one of the assignments yields, as its column.
RowOrder through(const std::vector<Assignment>& assignments, RowOrder order) {
  for (size_t i = 0; i < order.keys.size(); ++i) {
    ExprPtr& key = order.keys[i].expr;
    const auto found = std::ranges::find_if(
        assignments, [&](const Assignment& each) { return same_expr(*each.expr, *key); });
    if (found == assignments.end() || is_volatile(*key)) {
      order.keys.resize(i);
    } else {
      key = make_column(found->column, key->type);
    }
  }
  if (order.written_within > order.keys.size()) order.written_within.reset();
  return order;
}

RowOrder order_of_cte_scan(const CteScan& scan, const CteOrder& cte) {
  std::vector<Assignment> renamed;
  for (const SortKey& key : cte.order.keys) {
    if (!key.expr->is(ExprKind::Column)) continue;
    for (const auto& [id, index] : scan.columns) {
      if (cte.with->stored_columns[index] == key.expr->column) renamed.push_back({id, key.expr});
    }
  }
  return through(renamed, cte.order);
}

// An ORDER BY sets the written order. The sort is stable, but one below it may be removed.
RowOrder order_of_sort(const Sort& sort, const RowOrder& input) {
  RowOrder order{.keys = sort.keys, .shows_order_by = true};
  if (is_wholly_written(input) && !input.shows_order_by) order.written_within = 0;
  return order;
}

RowOrder order_of_window(const Window& window, RowOrder input) {
  // Such a window sorts or keeps its input's order depending on the data, so neither can be relied
  // on.
  if (window.may_keep_input_order) return {.is_rearranged = true};
  RowOrder order;
  for (const ExprPtr& key : window.partition_keys) order.keys.push_back({key});
  order.keys.insert(order.keys.end(), window.order.begin(), window.order.end());
  if (order.keys.empty()) return input;
  if (is_wholly_written(input) || !window.tie_breakers.empty()) {
    order.written_within = order.keys.size();
  }
  return order;
}

// A join that spills loses its left input's order, so that is never relied on to settle ties.
RowOrder order_of_join(const Join& join, CteOrders& ctes) {
  const bool follows_left = join.type == JoinType::Inner
                                ? join.is_dependent || join.keeps_left_order
                                : join.type != JoinType::Full;
  return {.shows_order_by = follows_left && row_order(join.left(), ctes).shows_order_by};
}

RowOrder order_of_inputs_in_turn(const PlanNode& node, CteOrders& ctes) {
  RowOrder order = as_written();
  for (const PlanPtr& input : node.inputs) {
    const RowOrder part = row_order(*input, ctes);
    if (!is_wholly_written(part)) order.written_within.reset();
    order.shows_order_by = order.shows_order_by || part.shows_order_by;
    order.is_rearranged = order.is_rearranged || part.is_rearranged;
  }
  return order;
}

bool shows_input_order(const AggregateCall& call) {
  return call.function->is_order_sensitive() && call.order.empty();
}

bool needs_order_of_input(const PlanNode& node, size_t index, bool is_order_needed) {
  switch (node.kind) {
    case PlanKind::Filter:
    case PlanKind::Project:
    case PlanKind::ExpandSets: return is_order_needed || is_volatile_node(node);
    case PlanKind::UnionAll:
    case PlanKind::WithCte: return is_order_needed;
    case PlanKind::Aggregate:
      return std::ranges::any_of(node.as<Aggregate>()->calls, shows_input_order);
    case PlanKind::Join: return is_order_needed && index == 0 && node.as<Join>()->keeps_left_order;
    case PlanKind::Sort:
    case PlanKind::JoinGraph: return false;
    case PlanKind::Scan:
    case PlanKind::FunctionScan:
    case PlanKind::Values:
    case PlanKind::CteScan:
    case PlanKind::AssignUniqueId:
    case PlanKind::Window:
    case PlanKind::LockRows:
    case PlanKind::Limit:
    case PlanKind::DistinctOn:
    case PlanKind::TimeJoin:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return true;
  }
  ASOFDB_UNREACHABLE();
}

struct OrderWalk {
  const std::function<bool(PlanPtr&, bool)>& rewrite;
  std::set<CteId> needed_by_readers;

  bool visit(PlanPtr& node, bool is_order_needed) {
    bool changed = rewrite(node, is_order_needed);
    if (const auto* scan = node->as<CteScan>(); scan && is_order_needed) {
      needed_by_readers.insert(scan->cte);
    }
    // From the last input, so that a CTE's readers come before its definition.
    for (size_t i = node->inputs.size(); i-- > 0;) {
      const auto* with = i == 0 ? node->as<WithCte>() : nullptr;
      changed |= visit(node->inputs[i], with ? needed_by_readers.contains(with->cte)
                                             : needs_order_of_input(*node, i, is_order_needed));
    }
    return changed;
  }
};

}  // namespace

bool RowOrder::is_written_among(const ExprList& equal) const {
  const auto is_equal = [&](const SortKey& key) {
    return !is_volatile(*key.expr) && std::ranges::any_of(equal, [&](const ExprPtr& expr) {
      return same_expr(*expr, *key.expr);
    });
  };
  return written_within && std::ranges::all_of(std::span(keys).first(*written_within), is_equal);
}

void add_cte_order(const WithCte& with, CteOrders& ctes) {
  RowOrder order = row_order(with.left(), ctes);
  // Unnesting will join a correlated CTE with the outer query's values, which loses its written
  // order.
  if (!free_columns(with.left()).empty()) order.written_within.reset();
  ctes[with.cte] = {&with, std::move(order)};
}

RowOrder row_order(const PlanNode& node, CteOrders& ctes) {
  switch (node.kind) {
    case PlanKind::Scan: return order_of_scan(*node.as<Scan>());
    case PlanKind::FunctionScan:
    case PlanKind::Values: return as_written();
    case PlanKind::Filter:
    case PlanKind::ExpandSets:
    case PlanKind::AssignUniqueId:
    case PlanKind::LockRows:
    case PlanKind::Limit:
    case PlanKind::DistinctOn: return row_order(node.input(), ctes);
    case PlanKind::Project:
      return through(node.as<Project>()->assignments, row_order(node.input(), ctes));
    case PlanKind::Sort: return order_of_sort(*node.as<Sort>(), row_order(node.input(), ctes));
    case PlanKind::Window:
      return order_of_window(*node.as<Window>(), row_order(node.input(), ctes));
    case PlanKind::Join: return order_of_join(*node.as<Join>(), ctes);
    case PlanKind::UnionAll: return order_of_inputs_in_turn(node, ctes);
    case PlanKind::WithCte:
      add_cte_order(*node.as<WithCte>(), ctes);
      return row_order(node.right(), ctes);
    case PlanKind::CteScan: {
      const auto found = ctes.find(node.as<CteScan>()->cte);
      return found == ctes.end() ? RowOrder{}
                                 : order_of_cte_scan(*node.as<CteScan>(), found->second);
    }
    case PlanKind::Aggregate:
    case PlanKind::TimeJoin:
    case PlanKind::JoinGraph:
    case PlanKind::RecursiveUnion:
    case PlanKind::Modify: return {};
  }
  ASOFDB_UNREACHABLE();
}

RowOrder row_order(const PlanNode& node) {
  CteOrders ctes;
  return row_order(node, ctes);
}

bool rewrite_with_order_needs(PlanPtr& root, const std::function<bool(PlanPtr&, bool)>& rewrite) {
  return OrderWalk{rewrite}.visit(root, true);
}

}  // namespace asofdb
