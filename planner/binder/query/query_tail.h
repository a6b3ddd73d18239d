#pragma once

#include <vector>

#include "planner/binder/query/grouping.h"
#include "planner/binder/query/select_list.h"
#include "planner/plan/lock_rows_node.h"

namespace asofdb {

struct TargetOrder {
  size_t target;
  bool descending = false;
  bool nulls_first = false;
};

// What follows the select list: DISTINCT, ORDER BY, locks and LIMIT, in terms of its targets.
struct QueryTail {
  std::vector<TargetOrder> order;
  size_t written_order = 0;  // the rest of `order` is there for DISTINCT ON
  bool is_distinct = false;
  std::vector<size_t> distinct_on;
  ExprPtr count;
  ExprPtr offset;
  bool with_ties = false;
  // Their addresses are the last targets.
  std::vector<LockedTable> locked;
};

QueryTail bind_tail(QueryScope& scope, const pg::SelectStmt& query, SelectList& list);

// Computes the select list over `input`, in terms of the grouping unless that is null, and applies
// the tail.
BoundQuery finish_select(Binding& binding, PlanPtr input, SelectList& list, QueryGrouping* grouping,
                         const QueryTail& tail, bool keeps_untyped);

}  // namespace asofdb
