#include "planner/plan/incremental_view.h"

#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

void add_path_sources(const TimePath& path, std::vector<const ViewSource*>& sources) {
  sources.push_back(&path.source);
  for (const AsofLink& link : path.joins) add_path_sources(link.right, sources);
}

}  // namespace

std::shared_ptr<const IncrementalView> IncrementalView::read_by(const PlanNode& node) {
  const auto* scan = node.as<FunctionScan>();
  return scan ? std::dynamic_pointer_cast<const IncrementalView>(scan->function) : nullptr;
}

std::vector<const ViewSource*> IncrementalView::sources() const {
  std::vector<const ViewSource*> all;
  add_path_sources(path, all);
  for (const ViewSource& small : small_tables) all.push_back(&small);
  return all;
}

FunctionContext IncrementalView::context_within(const FunctionContext& statement) const {
  return {.settings = settings,
          .transaction_start = statement.transaction_start,
          .statement_start = statement.statement_start,
          .cancellation = statement.cancellation,
          .catalog = statement.catalog,
          .session = statement.session,
          .ctype = statement.ctype,
          .clock = statement.clock};
}

void for_each_scanned_table(const PlanNode& root,
                            const std::function<void(const TablePtr&)>& visit) {
  for_each_node(root, [&](const PlanNode& node) {
    if (const auto* scan = node.as<Scan>()) visit(scan->table);
    if (const auto view = IncrementalView::read_by(node)) for_each_scanned_table(*view, visit);
  });
}

void for_each_scanned_table(const IncrementalView& view,
                            const std::function<void(const TablePtr&)>& visit) {
  visit(view.table);
  for_each_scanned_table(*view.query.root, visit);
}

}  // namespace asofdb
