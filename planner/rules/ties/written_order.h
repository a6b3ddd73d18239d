#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "planner/plan/join_nodes.h"
#include "planner/plan/nodes.h"
#include "planner/rules/rules.h"

// The written order of any relation, as columns. It depends on the query as written, and never on
// the columns that are read, the plan that is chosen or the threads that run it.
//
//   A table                      by row id
//   A file, VALUES, a function   as listed
//   ORDER BY                     by its keys, then as its input
//   UNION ALL                    by branch, then as the branch
//   A join                       as the side that supplies the time, or else the left; then as the
//                                other side
//   GROUP BY, DISTINCT, UNION    a group is as late as its last row
//   Anything else                as its input
namespace asofdb {

// Columns of int8 by which rows ascend in written order. None if there is at most one row.
struct PositionColumns {
  ColumnList columns;
  bool may_have_nulls = false;  // from an outer join; they come first

  std::vector<SortKey> sort_keys(const ColumnTable& table) const;
  // As arguments for AggregateFunction::with_tie_breakers, which are never NULL.
  ExprList tie_breakers(const ColumnTable& table) const;
};

// Edits a plan that has no right joins and no join graphs so that it yields such columns.
class WrittenOrder {
 public:
  explicit WrittenOrder(RuleContext& context) : context_(context), columns_(context.columns) {}

  // Makes the CTE known to its readers while `body` runs.
  void within(WithCte& with, const std::function<void()>& body);

  // `time` has the columns of the node from which the tied time is computed.
  PositionColumns add_positions(PlanPtr& node, const ColumnSet& time);
  // If the node's rows come straight from an ORDER BY, makes that sort break its ties in written
  // order, so that the rows arrive in it.
  bool complete_order_by(PlanNode& node, const ColumnSet& time);
  // Has each table whose order shows in the node's yield its rows in written order.
  void keep_order_of_scans(PlanNode& node);

 private:
  PositionColumns positions_of(PlanPtr& node, const ColumnSet& time);
  PositionColumns of_scan(Scan& scan);
  PositionColumns of_values(Values& values);
  PositionColumns of_project(Project& project, const ColumnSet& time);
  PositionColumns of_sets(ExpandSets& sets, const ColumnSet& time);
  PositionColumns of_groups(PlanPtr& node, const ColumnSet& time);
  PositionColumns of_join(Join& join, const ColumnSet& time);
  PositionColumns of_union(UnionAll& all, const ColumnSet& time);
  PositionColumns of_cte_scan(PlanPtr& node, const ColumnSet& time);
  PositionColumns of_recursion(PlanPtr& node);
  PositionColumns number_as_they_arrive(PlanPtr& node);
  PositionColumns sort_and_number(PlanPtr& node, const PositionColumns& positions);
  ColumnId add_position_column();

  RuleContext& context_;
  ColumnTable& columns_;
  std::map<CteId, WithCte*> ctes_;
  std::set<const WithCte*> ordered_ctes_;
  // By a CTE and its stored columns that hold the time. Without this, a chain of CTEs that each
  // read the last twice would take exponential time.
  std::map<std::pair<const WithCte*, ColumnList>, PositionColumns> stored_positions_;
};

}  // namespace asofdb
