#pragma once

#include <optional>

#include "functions/expr/evaluator.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// Computes the generated columns of the rows that a Modify writes. What it is given must outlive
// it.
class RowGenerator {
 public:
  RowGenerator(const Modify& node, const FunctionContext& functions) : table_(*node.table) {
    if (!node.generated.empty()) values_.emplace(node.generated, node.written_columns, functions);
  }

  // The first columns of `rows` are the table's.
  void fill(Batch& rows) {
    if (!values_) return;
    std::vector<Vector> values = values_->evaluate(rows);
    for (size_t i = 0, next = 0; i < table_.columns.size(); ++i) {
      if (table_.columns[i].is_generated) rows.columns[i] = std::move(values[next++]);
    }
  }

 private:
  const TableDefinition& table_;
  std::optional<Evaluator> values_;
};

}  // namespace asofdb
