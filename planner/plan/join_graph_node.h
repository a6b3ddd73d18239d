#pragma once

#include <vector>

#include "planner/plan/join_nodes.h"

namespace asofdb {

// How one input of a JoinGraph joins the others.
struct GraphRelation {
  // Inner, or else the input is the right side of a Left, Semi, Anti, Mark or Single join. Such a
  // join commutes with inner joins and with others of its kind, so its left side may be any set of
  // relations that has the columns which it reads.
  JoinType type = JoinType::Inner;
  // As in Join, and empty for Inner.
  ExprList conjuncts;
  ColumnId mark = 0;
  ExprPtr mark_test;
};

// Adjacent joins whose order is not yet chosen. It exists only inside the optimizer.
struct JoinGraph : PlanNodeOf<PlanKind::JoinGraph> {
  // One for each input. At least one is Inner, and none reads the columns of a later one that is
  // not.
  std::vector<GraphRelation> relations;
  // These filter the result of all the joins.
  ExprList conjuncts;
};

}  // namespace asofdb
