#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "catalog/schema/catalog.h"
#include "functions/expr/expr.h"
#include "storage/index/index_spec.h"

namespace asofdb {

// An index whose keys are ready to be computed. Its expressions read the table's columns, whose
// positions are their ColumnIds.
struct BoundIndex final : IndexSpec {
  IndexedRows keys_of(const Batch& values, Cancellation* cancellation) const override;
  // `rows` has all the table's columns.
  IndexedRows keys_of_rows(const Batch& rows, Cancellation* cancellation) const;
  // Whether there may be a row for which these throw.
  bool can_fail() const;
  bool reads_any(std::span<const uint32_t> table_columns) const;

  uint32_t position = 0;  // among the table's indexes
  ExprList keys;
  // The conjuncts of a partial index's predicate.
  ExprList predicate;
  Ctype ctype = Ctype::Ascii;
};

using BoundIndexPtr = std::shared_ptr<const BoundIndex>;
using BoundIndexes = std::vector<BoundIndexPtr>;

inline IndexSpecs as_specs(const BoundIndexes& indexes) {
  return {indexes.begin(), indexes.end()};
}

// Binds the stored SQL of indexes, which takes the planner, and remembers the results.
// Thread-safe.
class IndexBinder {
 public:
  virtual ~IndexBinder() = default;

  // Null if the index has no files.
  BoundIndexPtr bind(const Catalog& catalog, const TablePtr& table, uint32_t position);

 protected:
  // Both are simplified as a query's are, so that the two can be compared.
  virtual ExprPtr bind_key(const std::string& sql, const TableDefinition& table,
                           const Catalog& catalog, Ctype ctype) const = 0;
  virtual ExprList bind_predicate(const std::string& sql, const TableDefinition& table,
                                  const Catalog& catalog, Ctype ctype) const = 0;

 private:
  struct Remembered {
    std::weak_ptr<const TableDefinition> table;
    BoundIndexPtr index;
  };

  BoundIndexPtr bind_anew(const Catalog& catalog, const TableDefinition& table,
                          uint32_t position) const;

  std::mutex mutex_;
  std::map<Oid, Remembered> remembered_;
  size_t size_after_pruning_ = 0;
};

// Throws 42704 for a type that cannot be sorted.
void require_btree_order(Type type);

// The table's indexes that have files: those of the methods btree and hash whose keys can be
// ordered and depend on nothing but the row. Every unique index is one.
BoundIndexes bound_indexes(const Catalog& catalog, const TablePtr& table);

}  // namespace asofdb
