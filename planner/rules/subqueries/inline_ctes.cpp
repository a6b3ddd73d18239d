// Puts a CTE's definition in place of its readers, if it has one or is cheap to repeat, and drops a
// CTE that has none, unless it writes. Not one that is volatile or MATERIALIZED, nor into a
// recursion.

#include "planner/estimate/estimator.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"
#include "planner/properties/sharing.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

// Copies of copies would grow exponentially along a chain of CTEs.
constexpr size_t max_copied_nodes = 64;

// A join of tables that yields more rows than it reads is cheaper to repeat than to store.
bool is_expanding_join(PlanPtr& definition, Estimator& estimator) {
  const auto is_other = [](const PlanNode& node) {
    const auto* join = node.as<Join>();
    return join ? join->is_dependent
                : node.kind != PlanKind::Scan && node.kind != PlanKind::Filter &&
                      node.kind != PlanKind::Project;
  };
  if (any_node(*definition, is_other)) return false;
  estimator.estimate_all(definition);
  double read = 0;
  for_each_node(*definition, [&](const PlanNode& node) {
    if (const auto* scan = node.as<Scan>()) read += estimator.stored_rows(*scan);
  });
  return definition->estimated_rows > read;
}

bool is_worth_inlining(WithCte& with, const std::vector<CteReader>& readers, Estimator& estimator) {
  if (readers.empty()) return !plan_writes(*with.left());
  const PlanNode& definition = *with.left();
  if (with.is_materialized || is_volatile_plan(definition)) return false;
  if (readers.size() == 1 && !readers[0].is_in_recursion) return true;
  size_t nodes = 0;
  for_each_node(definition, [&](const PlanNode&) { ++nodes; });
  return nodes * readers.size() <= max_copied_nodes &&
         (is_cheap_to_repeat(definition) || is_expanding_join(with.left(), estimator));
}

}  // namespace

bool inline_ctes(PlanPtr& node, RuleContext& context) {
  auto* with = node->as<WithCte>();
  if (!with) return false;
  const std::vector<CteReader> readers = find_readers(*with);
  if (!is_worth_inlining(*with, readers, context.estimator)) return false;
  for (const CteReader& reader : readers) {
    ColumnMap renamed;
    PlanPtr copy = clone_plan(*with->left(), context.columns, renamed);
    std::vector<Assignment> assignments;
    for (const auto& [id, index] : (*reader.scan)->as<CteScan>()->columns) {
      const ExprPtr stored = context.columns.ref(with->stored_columns[index]);
      assignments.push_back({id, rename_columns(stored, renamed)});
    }
    *reader.scan = make_project(std::move(copy), std::move(assignments));
  }
  node = std::move(node->right());
  return true;
}

}  // namespace asofdb
