#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/operators/join/join_index.h"
#include "executor/operators/join/join_layout.h"
#include "executor/rows/key_cache.h"
#include "executor/rows/stored_rows.h"
#include "functions/expr/evaluator.h"

namespace asofdb {

// The build side of a join, or one part of it. Workers share it.
struct JoinTable {
  JoinTable(std::shared_ptr<const JoinLayout> join_layout, OperatorContext operator_context)
      : layout(std::move(join_layout)), context(operator_context), matched(&context.memory()) {}

  // Call once, before any probe is opened.
  Task<void> build(BatchList list);

  // The rows may include `null_row` only if `has_nulls`.
  Vector gather(uint32_t position, Rows at, bool has_nulls = false) const;

  const std::shared_ptr<const JoinLayout> layout;
  const OperatorContext context;
  StoredRows rows;
  std::vector<std::unique_ptr<JoinIndex>> indexes;  // one for each of the layout's matches
  // For each row, if the join tracks them. Probes set these atomically.
  PodArray<uint8_t> matched;
};

// One worker's means of testing one of a join's matches.
class Matcher {
 public:
  Matcher(const JoinTable& table, size_t match);

  const JoinIndex& index() const { return index_; }
  bool has_residual() const { return residual_.has_value(); }

  // Writes the head of each probe row's chain of candidates, or `null_row`.
  void find(const Batch& probe, uint32_t* first);
  // Keeps, in order, the pairs that pass the residual conjuncts, and returns their number.
  uint32_t filter(const Batch& probe, uint32_t* probe_rows, uint32_t* build_rows, uint32_t count);

 private:
  const JoinTable& table_;
  const JoinMatch& match_;
  const JoinIndex& index_;
  std::optional<Evaluator> residual_;
  KeyCache cache_;
  JoinIndex::Scratch scratch_;
  PodArray<uint32_t> passed_;
};

}  // namespace asofdb
