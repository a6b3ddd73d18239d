#include "functions/expr/step_graph.h"

#include "common/hash.h"
#include "common/vector/vector_builder.h"
#include "functions/expr/expr_node.h"
#include "functions/expr/side_effects.h"

namespace asofdb {
namespace {

std::unique_ptr<ValueSet> set_of_items(const Expr& in) {
  const auto items = std::span(in.args).subspan(1);
  VectorBuilder values(in.args[0]->type, items.size());
  for (uint32_t i = 0; i < items.size(); ++i) {
    ASOFDB_CHECK(items[i]->is(ExprKind::Constant));
    if (items[i]->value.is_null()) {
      values.set_null(i);
    } else {
      values.set_value(i, items[i]->value);
    }
  }
  return std::make_unique<ValueSet>(values.finish());
}

bool is_cheap_node(const Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Compare: return expr.args[0]->type.width() <= sizeof(int64_t);
    case ExprKind::Call:
    case ExprKind::Cast:
    case ExprKind::In:
    case ExprKind::Case:
    case ExprKind::Coalesce: return false;
    default: return true;
  }
}

}  // namespace

StepGraph::StepGraph(const ExprList& exprs, std::span<const ColumnId> input) {
  for (size_t i = 0; i < input.size(); ++i) input_positions_.emplace(input[i], static_cast<int>(i));
  for (const ExprPtr& expr : exprs) roots_.push_back(add(expr));
}

Step* StepGraph::add(const ExprPtr& expr) {
  const size_t step_count = steps_.size();
  Step*& step = by_address_[expr.get()];
  if (!step) step = find_or_create(expr);
  const bool is_reused = steps_.size() == step_count || step != &steps_.back();
  if (is_reused && step->memo == Step::unshared && !expr->is(ExprKind::Constant)) {
    step->memo = memo_count_++;
  }
  return step;
}

Step* StepGraph::find_or_create(const ExprPtr& expr) {
  Step step{.expr = expr};
  // The items of IN go into a set instead, which is not worth comparing with another.
  const bool is_in = expr->is(ExprKind::In);
  uint64_t hash = hash_node(*expr);
  for (const ExprPtr& arg : std::span(expr->args).first(is_in ? 1 : expr->args.size())) {
    step.args.push_back(add(arg));
    hash = hash_combine(hash, reinterpret_cast<uintptr_t>(step.args.back()));
  }
  analyze(step);
  if (is_in) return &steps_.emplace_back(std::move(step));
  if (calls_volatile(*expr)) {
    hash = hash_combine(hash, reinterpret_cast<uintptr_t>(expr->function.get()));
  }
  for (auto [found, end] = by_hash_.equal_range(hash); found != end; ++found) {
    Step* other = found->second;
    if (other->args == step.args && other->expr->type == expr->type &&
        same_node(*other->expr, *expr) &&
        (!calls_volatile(*expr) || other->expr->function == expr->function)) {
      return other;
    }
  }
  return by_hash_.emplace(hash, &steps_.emplace_back(std::move(step)))->second;
}

void StepGraph::analyze(Step& step) const {
  const Expr& expr = *step.expr;
  ASOFDB_CHECK(!expr.is(ExprKind::Parameter));
  if (expr.is(ExprKind::Column)) {
    const auto position = input_positions_.find(expr.column);
    ASOFDB_CHECK(position != input_positions_.end());
    step.input = position->second;
  }
  if (expr.is(ExprKind::In)) step.in_set = set_of_items(expr);
  step.is_volatile = calls_volatile(expr);
  step.can_fail = expr.function && expr.function->can_fail;
  step.is_cheap = is_cheap_node(expr);
  for (const Step* arg : step.args) {
    step.is_volatile |= arg->is_volatile;
    step.can_fail |= arg->can_fail;
    step.is_cheap &= arg->is_cheap;
    if (arg->input == Step::no_input || arg->input == step.input) continue;
    step.input = step.input == Step::no_input ? arg->input : Step::many_inputs;
  }
}

}  // namespace asofdb
