#pragma once

#include <map>
#include <optional>
#include <unordered_set>
#include <vector>

#include "planner/binder/query/gap_filling.h"
#include "planner/binder/query/select_list.h"

namespace asofdb {

// A query's GROUP BY, and the Aggregate node that comes of it.
class QueryGrouping {
 public:
  QueryGrouping(QueryScope& scope, const pg::SelectStmt& query, SelectList& select_list);

  // Adds the scope's aggregates over `input`. Every expression of the query must have been bound.
  PlanPtr aggregate(PlanPtr input);
  // Fills the gaps among the groups that pass HAVING, if a key asks for it.
  PlanPtr fill_gaps(PlanPtr groups, const ExprList& where);
  // After `aggregate`: the expression in terms of the Aggregate's columns. The deferred nodes that
  // it needs are changed likewise. Throws 42803 for a column that is not grouped.
  ExprPtr regrouped(const ExprPtr& expr);
  // Likewise for one of the select list's targets, which may itself be a key.
  ExprPtr regrouped_target(size_t target, const ExprPtr& expr);

 private:
  using GroupingSet = std::vector<uint32_t>;
  using GroupingSets = std::vector<GroupingSet>;

  GroupingSet bind_keys(const pg::Node& item, SelectList& select_list);
  GroupingSets bind_sets(const pg::Node& item, SelectList& select_list);
  uint32_t place_key(const GroupingKey& key);
  // Of several equal keys, the first in GROUP BY, and the first in the select list.
  std::optional<uint32_t> find_key(const Expr& expr) const;
  std::optional<uint32_t> find_selected_key(const Expr& expr) const;
  ExprPtr add_key_column(const ExprPtr& key);

  ExprPtr regrouped_part(const ExprPtr& part, bool in_subquery);
  void regroup_node(PlanNode& node, bool in_subquery);
  ExprPtr group_value(ColumnId column) const;
  bool fills(const Expr& part, bool in_subquery) const;
  ExprPtr grouping_value(const GroupingCall& call);
  ExprPtr dependent_column(const ExprPtr& column, bool in_subquery);
  bool is_primary_key_grouped(const FromRange& range) const;

  QueryScope& scope_;
  ExprList keys_;
  std::map<size_t, uint32_t> key_of_target_;
  bool has_grouping_sets_ = false;
  GroupingSets sets_;
  Aggregate* node_ = nullptr;
  std::optional<uint32_t> filled_key_;
  std::optional<GapFilling> filling_;
  ColumnSet input_columns_;
  std::unordered_set<const DeferredNode*> regrouped_nodes_;
};

}  // namespace asofdb
