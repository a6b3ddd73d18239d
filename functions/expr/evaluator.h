#pragma once

#include <memory>
#include <span>
#include <vector>

#include "common/vector/vector.h"
#include "functions/expr/expr.h"

namespace asofdb {

// Evaluates expressions a batch at a time. It remembers results for dictionaries, so each worker
// has its own. `input` names the batches' columns; the context must outlive it. Parameters must
// have been replaced by constants.
class Evaluator {
 public:
  Evaluator(const ExprList& exprs, std::span<const ColumnId> input, const FunctionContext& context);
  Evaluator(Evaluator&&) noexcept;
  Evaluator& operator=(Evaluator&&) noexcept;
  ~Evaluator();

  // One vector, of any shape, for each expression.
  std::vector<Vector> evaluate(const Batch& batch);

  // Takes the expressions as conjuncts, and writes the rows for which all are true, in order, to
  // `rows`, which has room for batch.size. Returns their number. A conjunct raises an error only
  // for a row that no other rejects, and a volatile one sees only rows that passed those before it.
  uint32_t select(const Batch& batch, uint32_t* rows);

 private:
  struct Program;
  std::unique_ptr<Program> program_;
};

// For an expression that reads no column.
Value evaluate_constant(const ExprPtr& expr, const FunctionContext& context);

}  // namespace asofdb
