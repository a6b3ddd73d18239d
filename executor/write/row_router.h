#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "catalog/schema/partition_tree.h"
#include "functions/expr/evaluator.h"
#include "planner/binder/binder.h"

namespace asofdb {

// Finds the leaf of a partitioned table that each row belongs in. Not thread-safe.
class RowRouter {
 public:
  // The tree, and what the context refers to, must outlive it.
  RowRouter(const PartitionTree& tree, BindContext context)
      : tree_(tree), context_(std::move(context)), keys_(tree.levels.size()) {}

  // The rows have the root's columns. Throws 23514 for one that no partition takes.
  std::vector<uint32_t> leaves_of(const Batch& rows);

 private:
  std::vector<uint32_t> route(uint32_t level, const Batch& rows);
  SqlError no_partition(const TableDefinition& table, std::span<const Vector> key,
                        uint32_t row) const;

  const PartitionTree& tree_;
  BindContext context_;
  std::vector<std::optional<Evaluator>> keys_;  // for each level that a row has reached
};

}  // namespace asofdb
