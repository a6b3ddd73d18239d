#pragma once

#include <optional>
#include <span>
#include <vector>

#include "planner/optimizer.h"

namespace asofdb {

// An optimized plan that serves any execution of a statement, for as long as the catalog and the
// settings stay the same. Whatever is constant in one execution but may differ in the next, such as
// `$1` or `now() - interval '1 hour'`, is an argument of the plan.
struct GenericPlan {
  // Its ExprKind::Parameter number n stands for arguments[n - 1].
  Plan plan;
  // Expressions of the statement's parameters, which read no column and are not volatile.
  ExprList arguments;
  // The indexes of those that are an ASOF join's tolerance, even if the join has been removed.
  std::vector<size_t> tolerances;
};

// Optimizes a plan that was bound without its parameters' values. Nothing if the optimizer needs
// values to tell what the statement does. Throws as `optimize` does.
std::optional<GenericPlan> make_generic_plan(Plan bound, const OptimizerContext& context);

// A copy for one execution, with a constant for each argument, so that scans can skip blocks and
// sorts keep only the rows needed. Nothing if an argument raises an error: it takes a plan made for
// these values to tell whether any row reaches that.
std::optional<Plan> instantiate(const GenericPlan& generic, std::span<const Value> parameters,
                                const OptimizerContext& context);

}  // namespace asofdb
