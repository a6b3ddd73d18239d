#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "functions/expr/row_errors.h"
#include "functions/expr/step_graph.h"

namespace asofdb {

// Evaluates steps for a set of rows: a whole batch, or some rows of another frame. What it is made
// from must outlive it.
class Frame {
 public:
  Frame(std::span<const Vector> columns, uint32_t size, const StepGraph& graph,
        const FunctionContext& context)
      : columns_(columns), size_(size), graph_(graph), context_(context) {}

  Vector evaluate(Step& step);
  // For `rows` alone, which are ascending. No other row can make it fail.
  Vector evaluate_rows(Step& step, Rows rows);
  // Likewise, but a row on which the step fails gets `fallback`.
  Vector evaluate_or(Step& step, Rows rows, const Value& fallback);
  // As test_operands, remembering failures for as long as the batch lasts.
  void test_in_turn(std::span<Step* const> operands, const OperandTest& test);

 private:
  Frame(Frame& parent, Rows rows);

  std::optional<Vector> recall(const Step& step) const;
  Vector column(int input) const;
  const Vector& whole_column(int input) const;

  Vector compute_with_shortcuts(Step& step);
  Vector compute_for_entries(Step& step);
  Vector compute(Step& step);
  Vector compute_call(Step& step);
  Vector compute_junction(Step& step);
  Vector compute_case(Step& step);
  Vector compute_coalesce(Step& step);
  Vector compute_postponing_errors(Step& step);

  // Halves the rows until it has found those on which the step fails. `gives_up` is called for each
  // of those, and once it says so all the remaining rows get `fallback` too.
  Vector isolate_failures(Step& step, Rows rows, const Value& fallback,
                          const std::function<bool()>& gives_up);

  Frame* parent_ = nullptr;
  Rows rows_;  // of the parent
  std::span<const Vector> columns_;
  // A frame over a dictionary's entries has only the one column that its steps read.
  bool has_sole_column_ = false;
  uint32_t size_;
  const StepGraph& graph_;
  const FunctionContext& context_;
  std::vector<std::optional<Vector>> memo_;
  std::vector<const Step*> known_to_fail_;  // only in a frame without a parent
};

}  // namespace asofdb
