#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "planner/plan/nodes.h"

// The order in which a node yields its rows, and where that shows in a query's answer.
//
// Every relation also has a *written order*, which settles ties: a table's is that of its row ids,
// and planner/rules/ties/written_order.h derives the rest. Rows need not arrive in it.
namespace asofdb {

struct RowOrder {
  // The rows are ordered by these expressions of the node's columns.
  std::vector<SortKey> keys;
  // Rows that tie on this many leading `keys` arrive in written order, on any number of threads and
  // in any amount of memory. So 0 means that all do.
  std::optional<size_t> written_within;
  // Whether an ORDER BY below shows in the order, though its keys may have been projected away.
  bool shows_order_by = false;
  // Whether a table's time column has changed the order. Whatever would show that in its ties must
  // break them by position, so as to answer as it would without the declaration.
  bool is_rearranged = false;

  // Whether rows that are equal in all of `equal` arrive in written order.
  bool is_written_among(const ExprList& equal) const;
};

struct CteOrder {
  const WithCte* with;
  RowOrder order;  // of its definition
};
// What is known of the CTEs that a subtree reads and does not define.
using CteOrders = std::map<CteId, CteOrder>;
void add_cte_order(const WithCte& with, CteOrders& ctes);

// Adds the CTEs that it passes to `ctes`.
RowOrder row_order(const PlanNode& node, CteOrders& ctes);
RowOrder row_order(const PlanNode& node);

// Calls `rewrite` on each node, parents first, with whether anything above can see its order. It
// returns whether it changed the plan, as does this function. Joins pass the need to their left
// input only if they have `keeps_left_order`.
bool rewrite_with_order_needs(PlanPtr& root,
                              const std::function<bool(PlanPtr&, bool is_order_needed)>& rewrite);

}  // namespace asofdb
