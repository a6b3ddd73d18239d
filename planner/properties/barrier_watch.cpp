#include "planner/properties/barrier_watch.h"

#include <algorithm>
#include <unordered_map>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Counts of the barriers above a node.
struct BarriersAbove {
  int all = 0;
  int crossed = 0;  // those with a node between that may drop rows
};

bool is_hazardous_call(const Expr& part) {
  const ScalarFunction* function = part.function.get();
  return function && (function->can_fail || function->volatility == Volatility::Volatile) &&
         !is_harmless(part);
}

class HazardSurvey {
 public:
  explicit HazardSurvey(const PlanNode& root) { visit(root, {}); }

  BarrierWatch::Distances by_position;  // counting the barriers below the call
  BarrierWatch::Distances by_effect;    // and those just above it

 private:
  void visit(const PlanNode& node, BarriersAbove above) {
    // A join computes its keys for rows that it goes on to drop.
    if (node.inputs.size() > 1) above.crossed = above.all;
    BarriersAbove for_inputs = above;
    if (is_barrier(node)) ++for_inputs.all;
    if (node.kind != PlanKind::Project) for_inputs.crossed = above.all;
    for (const PlanPtr& input : node.inputs) visit(*input, for_inputs);

    if (const auto* scan = node.as<Scan>()) {
      for (const ScanColumn& column : scan->columns) {
        sources_[column.id] = {column.id};
        barriers_above_scan_[column.id] = above.all;
      }
    }
    for_each_expr(node, [&](const ExprPtr& expr) { note_hazards(*expr, above); });
    if (const auto* project = node.as<Project>()) {
      for (const auto& [column, expr] : project->assignments) sources_[column] = sources_of(*expr);
    }
  }

  ColumnSet sources_of(const Expr& expr) const {
    ColumnSet sources;
    for (const ColumnId column : columns_of(expr)) {
      const auto found = sources_.find(column);
      if (found != sources_.end()) sources.add_all(found->second);
    }
    return sources;
  }

  void note_hazards(const Expr& expr, BarriersAbove above) {
    any_part(expr, [&](const Expr& part) {
      if (!is_hazardous_call(part)) return false;
      for (const ColumnId column : sources_of(part)) {
        const BarrierWatch::Hazard hazard{part.function.get(), column};
        keep_least(by_position, hazard, barriers_above_scan_.at(column) - above.all);
        keep_least(by_effect, hazard, barriers_above_scan_.at(column) - above.crossed);
      }
      return false;
    });
  }

  static void keep_least(BarrierWatch::Distances& distances, BarrierWatch::Hazard hazard,
                         int distance) {
    int& least = distances.try_emplace(hazard, distance).first->second;
    least = std::min(least, distance);
  }

  // The scanned columns from which a column is computed.
  std::unordered_map<ColumnId, ColumnSet> sources_;
  std::unordered_map<ColumnId, int> barriers_above_scan_;
};

BarrierWatch::Distances only_guarded(BarrierWatch::Distances distances) {
  std::erase_if(distances, [](const auto& entry) { return entry.second <= 0; });
  return distances;
}

}  // namespace

void BarrierWatch::accept(const PlanNode& root) {
  guarded_.clear();
  if (any_node(root, is_barrier)) guarded_ = only_guarded(HazardSurvey(root).by_position);
}

std::optional<ColumnId> BarrierWatch::find_exposed_column(const PlanNode& root) {
  if (guarded_.empty()) return std::nullopt;
  HazardSurvey survey(root);
  for (const auto& [hazard, distance] : guarded_) {
    const auto now = survey.by_effect.find(hazard);
    if (now != survey.by_effect.end() && now->second < distance) return hazard.second;
  }
  guarded_ = only_guarded(std::move(survey.by_position));
  return std::nullopt;
}

}  // namespace asofdb
