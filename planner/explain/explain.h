#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/settings.h"
#include "planner/optimizer.h"
#include "planner/plan/plan_node.h"

namespace asofdb {

class PlanStats;

// The name of the index that each of these scans will try.
using PlannedIndexes = std::map<const PlanNode*, std::string>;

// What to show beside the plan. The pointers are borrowed for the call.
struct ExplainRequest {
  bool costs = true;                 // the estimates
  bool timing = true;                // with `stats`: times and memory, which vary from run to run
  const PlanStats* stats = nullptr;  // ANALYZE
  const RuleTrace* trace = nullptr;  // RULES
  // SUMMARY: shown when set.
  std::optional<double> planning_ms;
  std::optional<double> execution_ms;
  // False if only the root's actual figures may be shown, as the others count hidden rows.
  bool shows_inputs_stats = true;
  const PlannedIndexes* indexes = nullptr;

  // Null if there is none.
  const std::string* index_of(const PlanNode& node) const {
    return indexes && indexes->contains(&node) ? &indexes->at(&node) : nullptr;
  }

  ExplainRequest for_inputs() const {
    ExplainRequest below = *this;
    if (!shows_inputs_stats) below.stats = nullptr;
    return below;
  }
};

// The rows of the text column "QUERY PLAN".
std::vector<std::string> explain_as_text(const Plan& plan, const ExplainRequest& request,
                                         const Settings& settings);
// The one json value, in PostgreSQL's shape.
std::string explain_as_json(const Plan& plan, const ExplainRequest& request,
                            const Settings& settings);

}  // namespace asofdb
