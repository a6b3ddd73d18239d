#pragma once

#include <map>
#include <optional>
#include <utility>

#include "planner/plan/plan_node.h"

namespace asofdb {

// Holds every rewrite of a plan to the promise of its barriers, so that a rule which overlooks one
// fails the statement rather than leak rows.
//
// A hazard is a call that can fail or has an effect, together with a table's column that it reads.
// No rewrite may leave fewer barriers between the two. A barrier still counts for a hazard that
// sinks below it, for as long as nothing between them drops rows.
class BarrierWatch {
 public:
  explicit BarrierWatch(const PlanNode& root) { accept(root); }

  // Takes the plan as the one to compare with.
  void accept(const PlanNode& root);
  // A column whose hidden rows a hazard can now meet. If there is none, accepts the plan.
  std::optional<ColumnId> find_exposed_column(const PlanNode& root);

  using Hazard = std::pair<const ScalarFunction*, ColumnId>;
  // For each, the fewest barriers between any of its calls and the column's scan.
  using Distances = std::map<Hazard, int>;

 private:
  Distances guarded_;  // only hazards that have a barrier to keep
};

}  // namespace asofdb
