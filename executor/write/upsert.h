#pragma once

#include <optional>
#include <vector>

#include "executor/open_stream.h"
#include "executor/write/returned_rows.h"
#include "executor/write/row_generator.h"
#include "executor/write/row_writer.h"
#include "functions/expr/evaluator.h"
#include "planner/plan/modify_node.h"

namespace asofdb {

// INSERT with ON CONFLICT. What it is given must outlive it.
class Upsert {
 public:
  Upsert(const Modify& node, const OpenContext& context, RowWriter& writer, ReturnedRows& returned);

  Task<void> apply(Batch proposed);

 private:
  // Leaves in `conflicting` the proposed rows whose holders were updated, and returns the new rows.
  Task<Batch> update_holders(const Batch& proposed, const std::vector<RowAddress>& holders,
                             std::vector<uint32_t>& conflicting);
  // Keeps those of the existing and excluded rows that pass the condition, adds the results of any
  // subqueries to them, and returns where they were.
  Task<std::vector<uint32_t>> choose(Batch& pairs);
  Task<Batch> run_subqueries(Batch pairs);

  const Modify& node_;
  const OnConflict& conflict_;
  const OpenContext& context_;
  RowWriter& writer_;
  ReturnedRows& returned_;
  RowGenerator generator_;
  std::optional<Evaluator> updated_row_;
  std::optional<Evaluator> condition_;
};

}  // namespace asofdb
