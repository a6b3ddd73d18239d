#pragma once

#include <functional>

#include "planner/plan/join_nodes.h"

// Where the order of rows shows in a query's answer.
namespace asofdb {

enum class OrderNeed : uint8_t {
  None,
  Sorted,   // an order that some ORDER BY below gave must be kept
  Written,  // any order must be kept, even that of a table: it breaks an ASOF join's ties
};

// Calls `rewrite` on each node, parents first, with what the nodes above need of its order. It
// returns whether it changed the plan, as does this function. Joins pass a need to their left input
// only if they have `keeps_left_order`.
bool rewrite_with_order_needs(PlanPtr& root,
                              const std::function<bool(PlanPtr&, OrderNeed)>& rewrite);

// Whether the join, as written, goes through its left rows in their order.
bool follows_left_input(const Join& join);
// Whether the node's rows come in the order of a Sort at or below it.
bool is_sorted(const PlanNode& node);

}  // namespace asofdb
