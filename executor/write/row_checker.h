#pragma once

#include <optional>

#include "catalog/schema/definitions.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// Tests rows against their table's NOT NULL and CHECK constraints. Not thread-safe.
class RowChecker {
 public:
  RowChecker(const Modify& node, const FunctionContext& functions);

  // Throws 23502 or 23514 for the first row that breaks one.
  void check(const Batch& rows);

 private:
  SqlError with_row(const SqlError& error, const Batch& rows, uint32_t row) const;

  const Modify& node_;
  const Settings& settings_;
  const CatalogContext& catalog_;
  std::optional<Evaluator> checks_;
};

}  // namespace asofdb
