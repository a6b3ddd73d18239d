#pragma once

#include <string>
#include <vector>

#include "planner/binder/scope.h"

namespace asofdb {

struct FromItem {
  PlanPtr plan;
  FromRange* range;  // has the item's columns
  Namespace names;
};

// Binds a FROM list, joined to `first` unless that is null, and adds its names to the scope's.
PlanPtr bind_from(QueryScope& scope, const NodeList& items, PlanPtr first);
FromItem bind_from_item(QueryScope& scope, const pg::Node& item);

FromRange& add_range(QueryScope& scope, std::string alias, const std::vector<QueryColumn>& columns);
// Gives the range the alias's name and column names, if there is an alias.
void apply_alias(FromRange& range, const pg::Alias& alias);
// Throws 42712 if a name is in both.
void check_distinct_aliases(const Namespace& earlier, const Namespace& added);
// Whether `right` reads a column of `left`.
bool depends_on(const PlanNode& right, const PlanNode& left);

// relations.cpp
RelationPtr find_relation(const Binding& binding, const pg::RangeVar& name);
// A table, view or virtual table. The caller notes the privilege that it needs, and applies
// any policies.
FromItem scan_relation(QueryScope& scope, const RelationPtr& relation, const pg::Alias& alias);
// scan_relation under the name's alias. After ONLY, it leaves a table's partitions out.
FromItem scan_as_named(QueryScope& scope, const RelationPtr& relation, const pg::RangeVar& name);
// A relation or a CTE.
FromItem bind_named_relation(QueryScope& scope, const pg::RangeVar& name);
FromItem bind_table_sample(QueryScope& scope, const pg::RangeTableSample& sample);
BoundQuery scan_function(Binding& binding, std::shared_ptr<const TableFunction> function,
                         const std::string& name, const std::string& alias);

// from_functions.cpp
FromItem bind_from_function(QueryScope& scope, const pg::RangeFunction& item);

// joins.cpp
FromItem bind_join(QueryScope& scope, const pg::JoinExpr& join);
// Completes a join with the conjuncts of its ON, which may have subqueries.
PlanPtr join_on(Binding& binding, std::unique_ptr<Join> join, const ExprList& conjuncts);
// Attaches each deferred node that the expressions need, and that reads only one side, to it.
void attach_to_sides(Binding& binding, const ExprList& exprs, PlanPtr& left, PlanPtr& right);

// asof_join.cpp. The scope's names are those of the two sides. `using_pairs` has the left and the
// right column for each name in USING.
using ColumnPair = std::pair<ExprPtr, ExprPtr>;
PlanPtr bind_asof_join(QueryScope& scope, const pg::JoinExpr& join, const AsofClause& asof,
                       PlanPtr left, PlanPtr right, const std::vector<ColumnPair>& using_pairs);

}  // namespace asofdb
