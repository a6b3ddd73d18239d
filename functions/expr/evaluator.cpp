#include "functions/expr/evaluator.h"

#include <numeric>

#include "common/memory/buffer.h"
#include "functions/expr/frame.h"
#include "functions/expr/step_graph.h"
#include "functions/expr/truth.h"

namespace asofdb {
namespace {

void add_conjuncts(Step* step, std::vector<Step*>& conjuncts) {
  if (!step->expr->is(ExprKind::And)) return conjuncts.push_back(step);
  for (Step* arg : step->args) add_conjuncts(arg, conjuncts);
}

// Keeps the rows that are true in `booleans`, which covers the whole batch.
uint32_t keep_true_rows(const Vector& booleans, uint32_t* rows, uint32_t count) {
  PodArray<Truth> truths(nullptr, booleans.size());
  read_truths(booleans, truths.data());
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t row = rows[kept] = rows[i];
    kept += truths[row] == Truth::True;
  }
  return kept;
}

}  // namespace

struct Evaluator::Program {
  StepGraph graph;
  const FunctionContext& context;
  std::vector<Step*> conjuncts;
  PodArray<uint32_t> passed;
};

Evaluator::Evaluator(const ExprList& exprs, std::span<const ColumnId> input,
                     const FunctionContext& context)
    : program_(new Program{StepGraph(exprs, input), context}) {
  for (Step* root : program_->graph.roots()) add_conjuncts(root, program_->conjuncts);
}

Evaluator::Evaluator(Evaluator&&) noexcept = default;
Evaluator& Evaluator::operator=(Evaluator&&) noexcept = default;
Evaluator::~Evaluator() = default;

std::vector<Vector> Evaluator::evaluate(const Batch& batch) {
  Frame frame(batch.columns, batch.size, program_->graph, program_->context);
  std::vector<Vector> results;
  results.reserve(program_->graph.roots().size());
  for (Step* root : program_->graph.roots()) results.push_back(frame.evaluate(*root));
  return results;
}

uint32_t Evaluator::select(const Batch& batch, uint32_t* rows) {
  if (program_->conjuncts.empty()) std::iota(rows, rows + batch.size, 0);
  Frame frame(batch.columns, batch.size, program_->graph, program_->context);
  uint32_t count = batch.size;
  for (Step* conjunct : program_->conjuncts) {
    if (count == 0) break;
    if (count == batch.size) {
      count = true_rows(frame.evaluate(*conjunct), rows);
    } else if (conjunct->is_cheap && count > batch.size / 4) {
      count = keep_true_rows(frame.evaluate(*conjunct), rows, count);
    } else {
      PodArray<uint32_t>& passed = program_->passed;
      passed.resize(count);
      count = true_rows(frame.evaluate_rows(*conjunct, {rows, count}), passed.data());
      for (uint32_t i = 0; i < count; ++i) rows[i] = rows[passed[i]];
    }
  }
  return count;
}

Value evaluate_constant(const ExprPtr& expr, const FunctionContext& context) {
  if (expr->is(ExprKind::Constant)) return expr->value;
  const Vector result = Evaluator({expr}, {}, context).evaluate({.size = 1})[0];
  return result.value_at(0).retyped(expr->type);
}

}  // namespace asofdb
