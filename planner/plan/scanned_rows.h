#pragma once

#include <memory>
#include <vector>

#include "common/type.h"

namespace asofdb {

class PartitionedRows;
struct PlanNode;
struct Scan;
class Snapshot;
struct TableDefinition;
class TableSnapshot;

// The rows of each table that a plan scans, all taken at one moment. The optimizer reads their
// statistics, and a query its input, which neither its own writes nor later ones change.
class ScannedRows {
 public:
  // For a plan that scans no table.
  ScannedRows() = default;
  ScannedRows(const PlanNode& root, const Snapshot& snapshot);

  // Takes the rows anew, for the same plan. A table that it no longer fits keeps its old ones.
  void renew(const PlanNode& root, const Snapshot& snapshot);

  // For a scan of any of those tables. It lacks the partitions that the filters rule out.
  const std::shared_ptr<const TableSnapshot>& of(const Scan& scan) const;
  // For one that is not partitioned, and one that is.
  const std::shared_ptr<const TableSnapshot>& of(const TableDefinition& table) const;
  const std::shared_ptr<const PartitionedRows>& of_partitioned(const TableDefinition& table) const;

 private:
  struct Table {
    Oid storage_id;
    std::shared_ptr<const TableSnapshot> rows;
    std::shared_ptr<const PartitionedRows> partitions;  // if a scan reads them
  };

  const Table& find(const TableDefinition& table) const;

  std::vector<Table> tables_;
};

}  // namespace asofdb
