#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "planner/binder/binder.h"
#include "planner/binder/key_watches.h"

// Expressions and write plans for partitioned tables.
namespace asofdb {

// These two read a row of `table`, whose columns' positions are their ColumnIds.
//
// The key of `partitioned`, which is in the same tree.
ExprList bind_partition_key(const TableDefinition& partitioned, const TableDefinition& table,
                            const BindContext& context);
// Whether the row belongs in `partition`, by its bound and those of its ancestors. Never NULL.
ExprPtr bind_partition_constraint(const TableDefinition& partition, const TableDefinition& table,
                                  const BindContext& context);

// For the node that writes a partition.
BoundCheck partition_check(Binding& binding, const Modify& modify);
// A node with no input, which has the checks and key watches for rows that are routed to the leaf.
std::unique_ptr<Modify> bind_leaf_constraints(const TablePtr& leaf, const PossibleChanges& changes,
                                              const BindContext& context);

// The table as ONLY means it: a partitioned one then has no rows.
TablePtr without_partitions(const TablePtr& table);
// From the id of a row that is read through a partitioned table: its leaf's oid, and its id there.
ExprPtr leaf_oid_of_row(const Catalog& catalog, const TableDefinition& table, ExprPtr row_id);
ExprPtr id_within_leaf(ExprPtr row_id);
// The oid of the leaf that a row with these values belongs in.
ExprPtr leaf_oid_of_values(Binding& binding, const TableDefinition& table, const ColumnList& row);

}  // namespace asofdb
