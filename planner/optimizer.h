#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "functions/function_context.h"
#include "planner/plan/plan_node.h"

namespace asofdb {

class FunctionRegistry;

// A rule that changed the plan, and the plan after it, for EXPLAIN (RULES).
struct RuleStep {
  std::string_view rule;
  PlanPtr plan;  // over the columns of the finished Plan
};
using RuleTrace = std::vector<RuleStep>;

struct OptimizerContext {
  const FunctionRegistry& functions;
  // Gives the settings and cancellation. Stable functions are folded with it, so the plan holds
  // for that statement alone.
  const FunctionContext& function_context;
  RuleTrace* trace = nullptr;
  // Samples tables even where no choice depends on the estimates.
  bool is_for_explain = false;
};

// Turns a bound plan, whose parameters have been replaced by constants, into one that the executor
// can run: it has no dependent join and no JoinGraph, and every node has its estimates. The root
// still yields the columns of `plan.result`, under the same ids, and perhaps others. Reads no file,
// so it never blocks. Throws SqlError if the statement is cancelled or a plan is too large.
void optimize(Plan& plan, const OptimizerContext& context);

// The names that `disabled_rules` accepts, in alphabetical order.
std::span<const std::string_view> optional_rule_names();

}  // namespace asofdb
