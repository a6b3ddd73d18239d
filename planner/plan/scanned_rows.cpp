#include "planner/plan/scanned_rows.h"

#include <algorithm>

#include "catalog/context/snapshot.h"
#include "catalog/schema/definitions.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {

ScannedRows::ScannedRows(const PlanNode& root, const Snapshot& snapshot) {
  for_each_node(root, [&](const PlanNode& node) {
    const auto* scan = node.as<Scan>();
    if (!scan || std::ranges::count(tables_, scan->table->storage_id, &Table::storage_id)) return;
    tables_.push_back({scan->table->storage_id, snapshot.rows(*scan->table)});
  });
}

const std::shared_ptr<const TableSnapshot>& ScannedRows::of(const Scan& scan) const {
  const auto found = std::ranges::find(tables_, scan.table->storage_id, &Table::storage_id);
  ASOFDB_CHECK(found != tables_.end());
  return found->rows;
}

}  // namespace asofdb
