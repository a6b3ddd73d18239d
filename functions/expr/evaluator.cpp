#include "functions/expr/evaluator.h"

#include <numeric>
#include <utility>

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

// Likewise, where `booleans` has one value for each of `rows`.
uint32_t keep_passed_rows(const Vector& booleans, uint32_t* rows, PodArray<uint32_t>& passed) {
  passed.resize(booleans.size());
  const uint32_t count = true_rows(booleans, passed.data());
  for (uint32_t i = 0; i < count; ++i) rows[i] = rows[passed[i]];
  return count;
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
  Frame frame(batch.columns, batch.size, program_->graph, program_->context);
  uint32_t count = batch.size;
  bool is_listed = false;
  const auto list_rows = [&] {
    if (!std::exchange(is_listed, true)) std::iota(rows, rows + batch.size, 0);
  };
  frame.test_in_turn(program_->conjuncts, [&](Step& conjunct, OnRowError on_error) {
    const bool is_needless =
        conjunct.expr->is(ExprKind::Recheck) && *program_->context.postponed_errors == 0;
    if (count == 0 || is_needless) return;
    if (on_error == OnRowError::LeaveUndecided) {
      list_rows();
      const Vector results = frame.evaluate_or(conjunct, {rows, count}, Value::boolean(true));
      count = keep_passed_rows(results, rows, program_->passed);
    } else if (count == batch.size) {
      count = true_rows(frame.evaluate(conjunct), rows);
      is_listed = true;
    } else if (conjunct.is_cheap && count > batch.size / 4) {
      count = keep_true_rows(frame.evaluate(conjunct), rows, count);
    } else {
      count =
          keep_passed_rows(frame.evaluate_rows(conjunct, {rows, count}), rows, program_->passed);
    }
  });
  list_rows();
  return count;
}

Value evaluate_constant(const ExprPtr& expr, const FunctionContext& context) {
  if (expr->is(ExprKind::Constant)) return expr->value;
  const Vector result = Evaluator({expr}, {}, context).evaluate({.size = 1})[0];
  return result.value_at(0).retyped(expr->type);
}

}  // namespace asofdb
