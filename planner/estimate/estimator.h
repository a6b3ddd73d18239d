#pragma once

#include <functional>
#include <map>
#include <vector>

#include "functions/resolve.h"
#include "planner/estimate/column_estimates.h"
#include "planner/estimate/table_statistics.h"
#include "planner/plan/join_nodes.h"
#include "planner/plan/nodes.h"
#include "planner/plan/scanned_rows.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {

// Sets the estimated rows and cost of nodes, from the bottom of a plan up.
class Estimator {
 public:
  // Unless `in_detail`, it draws no samples, and looks only at the columns that scans filter by.
  Estimator(const ResolveContext& context, const ScannedRows& rows, bool in_detail)
      : context_(context), rows_(rows), in_detail_(in_detail), columns_(context) {}

  // Offered each node when its inputs are estimated. Returns true if it has replaced the node with
  // one that is estimated.
  using Rewriter = std::function<bool(PlanPtr&)>;
  void estimate_all(PlanPtr& root, const Rewriter& rewrite = {});
  // One node, right after its inputs.
  void estimate(PlanNode& node);

  const ColumnEstimates& columns() const { return columns_; }
  // Those of the scan's table, before any filter.
  double stored_rows(const Scan& scan) const;

 private:
  struct Outcome {
    double rows;
    double own_cost;
  };
  struct StoredRows {
    ColumnList columns;
    double rows;
  };
  struct KnownScan {
    const TableSnapshot* table;
    ExprList filters;
    RowBounds bounds;
  };

  Outcome outcome_of(const PlanNode& node);
  Outcome of_scan(const Scan& scan);
  RowBounds bounds_of(const Scan& scan);
  Outcome of_cte_scan(const CteScan& scan);
  Outcome of_filter(const Filter& filter);
  Outcome of_project(const Project& project);
  Outcome of_sets(const ExpandSets& sets);
  Outcome of_aggregate(const Aggregate& aggregate);
  Outcome of_limit(const Limit& limit);
  Outcome of_join(const Join& join);
  Outcome of_range_join(const RangeJoin& join);
  Outcome of_union(const UnionAll& all);
  // Both sides of a key keep only the values that they share.
  void narrow_keys(const std::vector<EquatedColumns>& keys, JoinType type);
  // For the columns that the node defines, of which nothing more is known.
  void assume_distinct(const PlanNode& node, double rows);

  const ResolveContext& context_;
  const ScannedRows& rows_;
  bool in_detail_;
  ColumnEstimates columns_;
  std::map<CteId, StoredRows> ctes_;
  // A plan is estimated several times, and these are the parts that look at the data.
  std::map<std::pair<const TableSnapshot*, size_t>, ColumnEstimate> stored_columns_;
  std::vector<KnownScan> known_scans_;
};

}  // namespace asofdb
