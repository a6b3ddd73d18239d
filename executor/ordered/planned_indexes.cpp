#include "executor/ordered/planned_indexes.h"

#include "catalog/context/catalog_context.h"
#include "catalog/schema/definitions.h"
#include "executor/ordered/search_path.h"
#include "executor/scan/index_choice.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

IndexSpecPtr planned_index(const Scan& scan, const FunctionContext& functions) {
  const Catalog& catalog = functions.catalog->catalog();
  const ScanFilters filters(scan, {}, {}, functions);
  SearchPath path;
  if (const std::optional<LeadingRows>& leading = scan.leading) {
    path = choose_search_path(scan, filters, leading->groups, GroupsFrom::Scan, leading->orders[0],
                              catalog);
  }
  if (path.index && !path.keys.empty()) return path.index;
  const std::optional<IndexLookup> lookup = choose_index(scan, filters, catalog);
  return lookup ? lookup->index : path.index;
}

}  // namespace

PlannedIndexes planned_indexes(const PlanNode& root, const FunctionContext& functions) {
  PlannedIndexes names;
  for_each_node(root, [&](const PlanNode& node) {
    const auto* scan = node.as<Scan>();
    if (scan == nullptr || scan->sample || scan->table->indexes.empty()) return;
    if (const IndexSpecPtr index = planned_index(*scan, functions)) {
      names[scan] = name_of_index(*scan->table, *index);
    }
  });
  return names;
}

}  // namespace asofdb
