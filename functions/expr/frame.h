#pragma once

#include <optional>
#include <span>
#include <vector>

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

  Frame* parent_ = nullptr;
  Rows rows_;  // of the parent
  std::span<const Vector> columns_;
  // A frame over a dictionary's entries has only the one column that its steps read.
  bool has_sole_column_ = false;
  uint32_t size_;
  const StepGraph& graph_;
  const FunctionContext& context_;
  std::vector<std::optional<Vector>> memo_;
};

}  // namespace asofdb
