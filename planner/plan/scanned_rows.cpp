#include "planner/plan/scanned_rows.h"

#include <algorithm>

#include "catalog/context/partitioned_rows.h"
#include "catalog/context/snapshot.h"
#include "catalog/schema/catalog.h"
#include "planner/plan/incremental_view.h"
#include "planner/plan/partition_pruning.h"

namespace asofdb {

ScannedRows::ScannedRows(const PlanNode& root, const Snapshot& snapshot) {
  for_each_scanned_table(root, [&](const TablePtr& table) {
    auto known = std::ranges::find(tables_, table->storage_id, &Table::storage_id);
    if (known == tables_.end()) known = tables_.insert(known, {table->storage_id});
    if (!table->is_partitioned() && !known->rows) known->rows = snapshot.rows(*table);
    if (table->is_partitioned() && !known->partitions)
      known->partitions = snapshot.partitioned_rows(*table);
  });
}

void ScannedRows::renew(const PlanNode& root, const Snapshot& snapshot) {
  for_each_scanned_table(root, [&](const TablePtr& table) {
    const TableDefinition& planned = *table;
    const TablePtr now = object_cast<TableDefinition>(snapshot.catalog()->find(planned.oid));
    if (now && now->storage_id == planned.storage_id &&
        std::ranges::equal(now->columns, planned.columns, {}, &ColumnDefinition::number,
                           &ColumnDefinition::number)) {
      Table& known = *std::ranges::find(tables_, planned.storage_id, &Table::storage_id);
      if (known.rows) known.rows = snapshot.rows(*now);
      if (!known.partitions) return;
      std::shared_ptr<const PartitionedRows> partitions = snapshot.partitioned_rows(*now);
      if (partitions->tree().has_same_leaves(known.partitions->tree()))
        known.partitions = std::move(partitions);
    }
  });
}

const std::shared_ptr<const TableSnapshot>& ScannedRows::of(const Scan& scan) const {
  if (!scan.table->is_partitioned()) return of(*scan.table);
  const PartitionedRows& partitions = *of_partitioned(*scan.table);
  return partitions.of(leaves_that_may_match(partitions.tree(), scan));
}

const std::shared_ptr<const TableSnapshot>& ScannedRows::of(const TableDefinition& table) const {
  ASOFDB_CHECK(!table.is_partitioned());
  return find(table).rows;
}

const std::shared_ptr<const PartitionedRows>& ScannedRows::of_partitioned(
    const TableDefinition& table) const {
  return find(table).partitions;
}

const ScannedRows::Table& ScannedRows::find(const TableDefinition& table) const {
  const auto found = std::ranges::find(tables_, table.storage_id, &Table::storage_id);
  ASOFDB_CHECK(found != tables_.end());
  return *found;
}

}  // namespace asofdb
