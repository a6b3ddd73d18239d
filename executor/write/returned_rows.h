#pragma once

#include <memory>
#include <optional>

#include "executor/rows/kept_rows.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// The input columns that RETURNING reads.
ColumnList returned_input_columns(const Modify& node);

// The result of a Modify node: a row for each that it changes. It spills if it grows large.
class ReturnedRows {
 public:
  ReturnedRows(const Modify& node, QueryContext& query);

  // Without RETURNING the rows have no columns, so `count` does as well as `add`.
  bool has_columns() const { return returning_.has_value(); }
  void count(uint64_t rows) { counted_rows_ += rows; }
  // The batch starts with the written row, if there is one, and the returned input columns.
  Task<void> add(Batch changed);

  Task<Stream> finish();

 private:
  const Modify& node_;
  const OperatorContext context_;
  uint64_t counted_rows_ = 0;
  std::optional<Evaluator> returning_;
  KeptRows kept_;
  std::unique_ptr<Sink> sink_;
  std::vector<std::unique_ptr<SinkState>> sink_states_;  // just one
};

}  // namespace asofdb
