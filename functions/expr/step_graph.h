#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "functions/expr/dictionary_cache.h"
#include "functions/expr/expr.h"
#include "functions/expr/value_set.h"

namespace asofdb {

// One distinct subexpression, with what the evaluator knows and remembers about it.
struct Step {
  static constexpr int no_input = -1;
  static constexpr int many_inputs = -2;
  static constexpr int unshared = -1;

  ExprPtr expr;
  std::vector<Step*> args;
  // The position in the batch of the only column that it reads.
  int input = no_input;
  // Where a frame keeps its result, if it has several uses.
  int memo = unshared;
  bool is_volatile = false;
  bool can_fail = false;
  // Safe for any row, and faster to compute for all rows than to pick some out for.
  bool is_cheap = false;

  std::optional<Vector> constant;
  std::unique_ptr<ValueSet> in_set;
  std::unique_ptr<DictionaryCache> dictionary;
};

// Expressions as a graph in which equal subexpressions are one step. Volatile calls are equal only
// if they are copies of one written call, which is when they share their ScalarFunction.
class StepGraph {
 public:
  StepGraph(const ExprList& exprs, std::span<const ColumnId> input);

  const std::vector<Step*>& roots() const { return roots_; }
  int memo_count() const { return memo_count_; }

 private:
  Step* add(const ExprPtr& expr);
  Step* find_or_create(const ExprPtr& expr);
  void analyze(Step& step) const;

  std::unordered_map<ColumnId, int> input_positions_;
  std::deque<Step> steps_;
  std::unordered_map<const Expr*, Step*> by_address_;
  std::unordered_multimap<uint64_t, Step*> by_hash_;
  std::vector<Step*> roots_;
  int memo_count_ = 0;
};

}  // namespace asofdb
