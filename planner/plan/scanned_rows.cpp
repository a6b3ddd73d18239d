#include "planner/plan/scanned_rows.h"

#include <algorithm>

#include "catalog/context/snapshot.h"
#include "catalog/schema/catalog.h"
#include "planner/plan/incremental_view.h"

namespace asofdb {

ScannedRows::ScannedRows(const PlanNode& root, const Snapshot& snapshot) {
  for_each_scanned_table(root, [&](const TablePtr& table) {
    if (std::ranges::count(tables_, table->storage_id, &Table::storage_id)) return;
    tables_.push_back({table->storage_id, snapshot.rows(*table)});
  });
}

void ScannedRows::renew(const PlanNode& root, const Snapshot& snapshot) {
  for_each_scanned_table(root, [&](const TablePtr& table) {
    const TableDefinition& planned = *table;
    const TablePtr now = object_cast<TableDefinition>(snapshot.catalog()->find(planned.oid));
    if (now && now->storage_id == planned.storage_id &&
        std::ranges::equal(now->columns, planned.columns, {}, &ColumnDefinition::number,
                           &ColumnDefinition::number)) {
      std::ranges::find(tables_, planned.storage_id, &Table::storage_id)->rows =
          snapshot.rows(*now);
    }
  });
}

const std::shared_ptr<const TableSnapshot>& ScannedRows::of(const Scan& scan) const {
  return of(*scan.table);
}

const std::shared_ptr<const TableSnapshot>& ScannedRows::of(const TableDefinition& table) const {
  const auto found = std::ranges::find(tables_, table.storage_id, &Table::storage_id);
  ASOFDB_CHECK(found != tables_.end());
  return found->rows;
}

}  // namespace asofdb
