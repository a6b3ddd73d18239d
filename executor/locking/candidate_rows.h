#pragma once

#include <memory>
#include <optional>
#include <unordered_set>

#include "executor/operators/input_columns.h"
#include "planner/plan/lock_rows_node.h"

namespace asofdb {

// The input of a LockRows node, in order, for a reader that suspends between rows. Under a LIMIT it
// is not known how many will be skipped, so it first computes a few, and all only if those run out.
class CandidateRows {
 public:
  // `columns` begin with the address of the node's first table.
  CandidateRows(const LockRows& node, InputColumns columns, OpenContext context);

  // Runs the input. It comes first.
  Task<void> compute();
  // At most `max_rows`, or nothing at the end.
  Task<std::optional<Batch>> next(uint32_t max_rows);

 private:
  Task<uint64_t> read_from(const PlanNode& input);
  Task<std::optional<Batch>> next_batch();
  Batch without_repeats(const Batch& batch);

  const LockRows& node_;
  const InputColumns columns_;
  const OpenContext context_;
  PlanPtr first_rows_;
  bool has_more_ = false;  // than the first rows
  std::unordered_set<int64_t> first_addresses_;
  std::shared_ptr<Source> source_;
  std::unique_ptr<SourceReader> reader_;
  bool is_in_morsel_ = false;
  Batch batch_;
  uint32_t position_ = 0;
};

}  // namespace asofdb
