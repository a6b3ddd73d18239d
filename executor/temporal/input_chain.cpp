#include "executor/temporal/input_chain.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

// Expressions grow with each projection that is written into them.
constexpr size_t max_chain_length = 8;

// A volatile expression must run once for each row, which the join does not promise.
bool is_chain_link(const PlanNode& node) {
  if (const auto* filter = node.as<Filter>()) {
    return std::ranges::none_of(filter->conjuncts,
                                [](const ExprPtr& e) { return is_volatile(*e); });
  }
  const auto* project = node.as<Project>();
  return project != nullptr && std::ranges::none_of(project->assignments, [](const Assignment& a) {
           return is_volatile(*a.expr);
         });
}

}  // namespace

InputChain::InputChain(const PlanNode& input) : base_(&input) {
  while (is_chain_link(*base_) && above_base_.size() < max_chain_length) {
    above_base_.insert(above_base_.begin(), base_);
    base_ = &base_->input();
  }
  for (const PlanNode* node : above_base_) {
    if (const auto* filter = node->as<Filter>()) {
      for (const ExprPtr& conjunct : filter->conjuncts) conjuncts_.push_back(resolve(conjunct));
      continue;
    }
    std::unordered_map<ColumnId, ExprPtr> outputs;
    for (const Assignment& assignment : node->as<Project>()->assignments) {
      outputs.emplace(assignment.column, resolve(assignment.expr));
    }
    definitions_ = std::move(outputs);
  }
}

InputChain InputChain::continued(const PlanNode& input, const Substitution& columns,
                                 const ExprList& conjuncts) const {
  const InputChain lower(input);
  const auto lowered = [&](const ExprPtr& expr) {
    return lower.resolve(substitute(expr, columns));
  };
  InputChain whole = lower;
  whole.above_base_.push_back(base_);
  whole.above_base_.insert(whole.above_base_.end(), above_base_.begin(), above_base_.end());
  for (const ExprPtr& conjunct : conjuncts) whole.conjuncts_.push_back(lowered(conjunct));
  for (const ExprPtr& conjunct : conjuncts_) whole.conjuncts_.push_back(lowered(conjunct));
  for (const auto& [column, expr] : columns) whole.definitions_[column] = lower.resolve(expr);
  for (const auto& [column, expr] : definitions_) whole.definitions_[column] = lowered(expr);
  return whole;
}

ExprPtr InputChain::resolve(const ExprPtr& expr) const {
  return replace_parts(expr, [&](const ExprPtr& part) -> ExprPtr {
    const auto found =
        part->is(ExprKind::Column) ? definitions_.find(part->column) : definitions_.end();
    return found == definitions_.end() ? nullptr : found->second;
  });
}

SideColumns InputChain::resolve(SideColumns columns) const {
  columns.time = resolve(columns.time);
  if (columns.guard) columns.guard = resolve(columns.guard);
  for (ExprPtr& key : columns.keys) key = resolve(key);
  for (ExprPtr& column : columns.payload) column = resolve(column);
  return columns;
}

RuntimeFilters InputChain::resolve(const RuntimeFilters& filters) const {
  RuntimeFilters resolved;
  for (RuntimeFilter filter : filters) {
    if (const auto found = definitions_.find(filter.column); found != definitions_.end()) {
      if (!found->second->is(ExprKind::Column)) continue;
      filter.column = found->second->column;
    }
    resolved.push_back(std::move(filter));
  }
  return resolved;
}

std::vector<OperatorStats*> InputChain::stats_above_base(QueryContext& query) const {
  std::vector<OperatorStats*> stats;
  for (const PlanNode* node : above_base_) stats.push_back(&query.stats.of(*node));
  return stats;
}

}  // namespace asofdb
