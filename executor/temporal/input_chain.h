#pragma once

#include <unordered_map>
#include <vector>

#include "executor/pipeline/runtime_filter.h"
#include "executor/temporal/side.h"
#include "planner/plan/plan_node.h"

namespace asofdb {

// An input seen as filters and projections over the first node that is neither, so that the join
// can read that node itself and evaluate the rest only where it must.
class InputChain {
 public:
  explicit InputChain(const PlanNode& input);

  // The chain that goes on into an input of the base. `columns` define the base's columns from that
  // input's, and `conjuncts` of them stand for the base itself.
  InputChain continued(const PlanNode& input, const std::unordered_map<ColumnId, ExprPtr>& columns,
                       const ExprList& conjuncts) const;

  const PlanNode& base() const { return *base_; }
  // These and the results below read the base's columns.
  const ExprList& conjuncts() const { return conjuncts_; }
  ExprPtr resolve(const ExprPtr& expr) const;
  SideColumns resolve(SideColumns columns) const;
  // Drops the filters on computed columns.
  RuntimeFilters resolve(const RuntimeFilters& filters) const;

  // Where to count the rows that pass, for EXPLAIN ANALYZE: the nodes above the base.
  std::vector<OperatorStats*> stats_above_base(QueryContext& query) const;

 private:
  const PlanNode* base_;
  std::vector<const PlanNode*> above_base_;
  ExprList conjuncts_;
  std::unordered_map<ColumnId, ExprPtr> definitions_;
};

}  // namespace asofdb
