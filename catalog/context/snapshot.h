#pragma once

#include <memory>

#include "catalog/context/catalog_context.h"

namespace asofdb {

class PartitionedRows;
class TableSnapshot;

// The database as one statement sees it: all that the planner knows of transactions.
class Snapshot {
 public:
  virtual ~Snapshot() = default;

  // For name look-up, and for FunctionContext::catalog. Keep it for as long as the statement runs.
  virtual const std::shared_ptr<CatalogContext>& context() const = 0;
  virtual const std::shared_ptr<const Catalog>& catalog() const = 0;
  // Cheap to ask again. The result never changes. A partitioned table has no rows of its own.
  virtual std::shared_ptr<const TableSnapshot> rows(const TableDefinition& table) const = 0;
  // Those of its leaves.
  virtual std::shared_ptr<const PartitionedRows> partitioned_rows(
      const TableDefinition& table) const;
  // False if `rows` may show one unique key twice.
  virtual bool has_reliable_keys(const TableDefinition& table) const = 0;
};

}  // namespace asofdb
