#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "functions/function_context.h"
#include "planner/plan/plan_node.h"
#include "planner/plan/scanned_rows.h"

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
  // Gives the settings and cancellation.
  const FunctionContext& function_context;
  // For their statistics. The plan gives the right answer for any other rows too.
  const ScannedRows& rows;
  RuleTrace* trace = nullptr;
  // Samples tables even where no choice depends on the estimates.
  bool is_for_explain = false;
  // With this, the plan holds only for the statement of `function_context`.
  bool folds_stable_calls = true;
};

// Turns a bound plan into one that the executor can run once it has no parameter: it has no
// dependent join and no JoinGraph, and every node has its estimates. The root still yields the
// columns of `plan.result`, under the same ids, and perhaps others. Reads no file, so it never
// blocks. Throws SqlError if the statement is cancelled or a plan is too large.
void optimize(Plan& plan, const OptimizerContext& context);

// For an optimized plan whose parameters have since become constants: applies the few quick rules
// that use them. The estimates stay as they are.
void exploit_constants(Plan& plan, const OptimizerContext& context);

// The names that `disabled_rules` accepts, in alphabetical order.
std::span<const std::string_view> optional_rule_names();

}  // namespace asofdb
