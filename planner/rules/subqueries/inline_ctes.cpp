// Puts a CTE's definition in place of its readers, if it has one or is cheap to repeat, and drops a
// CTE that has none. Not one that is volatile or MATERIALIZED, nor into a recursion.

#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/properties/sharing.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

// Copies of copies would grow exponentially along a chain of CTEs.
constexpr size_t max_copied_nodes = 64;

bool is_worth_inlining(const WithCte& with, const std::vector<CteReader>& readers) {
  if (readers.empty()) return true;
  const PlanNode& definition = with.left();
  if (with.is_materialized || is_volatile_plan(definition)) return false;
  if (readers.size() == 1 && !readers[0].is_in_recursion) return true;
  size_t nodes = 0;
  for_each_node(definition, [&](const PlanNode&) { ++nodes; });
  return is_cheap_to_repeat(definition) && nodes * readers.size() <= max_copied_nodes;
}

}  // namespace

bool inline_ctes(PlanPtr& node, RuleContext& context) {
  auto* with = node->as<WithCte>();
  if (!with) return false;
  const std::vector<CteReader> readers = find_readers(*with);
  if (!is_worth_inlining(*with, readers)) return false;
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
