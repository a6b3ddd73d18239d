#include "planner/binder/incremental_views.h"

#include <algorithm>

#include "catalog/context/snapshot.h"
#include "planner/binder/query/from.h"
#include "planner/binder/query/query.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/views/view_plans.h"
#include "planner/views/view_settings.h"
#include "planner/views/view_shape.h"
#include "storage/journal/view_state.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// For a view that has stored little or nothing so far.
constexpr uint64_t least_estimated_view_rows = 100;

// No journal tells when CREATE OR REPLACE changes what a view stands for, when a horizon moves,
// or when a partition is attached.
void refuse_sources_without_journals(const TableDefinition& view, const Catalog& catalog) {
  for (const Dependency used : view.materialized->dependencies) {
    const auto table = catalog.find<TableDefinition>(used.object);
    if (table && table->is_partitioned()) {
      throw cannot_be_incremental(view,
                                  fmt::format("It reads partitioned table \"{}\".", table->name))
          .with_hint("Use a table WITH (time_column = ...) instead.");
    }
    if (table && table->history_of != 0) {
      throw cannot_be_incremental(view, fmt::format("It reads history table \"{}\".", table->name));
    }
    const auto plain = catalog.find<ViewDefinition>(used.object);
    if (!plain) continue;
    throw cannot_be_incremental(
        view, fmt::format("It reads view \"{}\", whose query can be replaced.", plain->name))
        .with_hint("Write that view's query as a subquery, or make it incremental too.");
  }
}

Plan bind_query_as_owner(const TableDefinition& view, Binding& binding) {
  const Override as_owner(binding.role, view.owner);
  const Statement stored = parse_stored_query(view.materialized->sql);
  BoundQuery query;
  bind_in_stored_text(binding, stored,
                      [&] { query = bind_query(binding, nullptr, stored.tree().select_stmt()); });
  Plan plan{std::move(query.plan), binding.columns};
  for (const QueryColumn& column : query.columns) plan.result.push_back({column.id, column.name});
  return plan;
}

}  // namespace

std::shared_ptr<const IncrementalView> bind_incremental_view(const TablePtr& table,
                                                             Binding& reader) {
  const BindContext& context = reader.context;
  refuse_sources_without_journals(*table, *context.snapshot.catalog());
  auto view = std::make_shared<IncrementalView>(context.functions);
  view->table = table;
  for (const ColumnDefinition& column : table->columns) {
    view->named_columns.push_back({column.name, column.type, column.collation});
  }
  view->stored_rows = static_cast<double>(
      std::max(context.snapshot.rows(*table)->live_rows(), least_estimated_view_rows));
  view->settings = settings_of_view(*table->materialized->incremental, reader.settings());
  view->query = bind_query_as_owner(*table, reader);
  recognize_shape(*view, view->context_within(context.function_context));
  return view;
}

BoundView bind_incremental_view(const TablePtr& table, const BindContext& context) {
  Binding binding(nullptr, context, {});
  std::shared_ptr<const IncrementalView> view = bind_incremental_view(table, binding);
  return {std::move(view), binding.finish(make_one_row(), {}).uses};
}

void show_view_history(Binding& binding, FromItem& item) {
  if (!item.range->scan || item.range->scan->table->history_of == 0) return;
  const Snapshot& snapshot = binding.context.snapshot;
  const TablePtr table =
      snapshot.catalog()->find<TableDefinition>(item.range->scan->table->history_of);
  binding.use(table, Privilege::Select);
  // The plan has the bounds of the history as constants.
  binding.is_momentary = true;
  const ViewState state = *snapshot.rows(*table)->view_state();
  if (!state.horizon) return;
  const std::shared_ptr<const IncrementalView> view =
      bind_incremental_view(table, binding.context).view;
  const ColumnList result = output_columns(*item.plan);
  item.range->scan = nullptr;
  ColumnMap renamed;
  PlanPtr inserted = clone_plan(*item.plan, binding.columns, renamed);
  ColumnList inserted_columns;
  for (const ColumnId id : result) inserted_columns.push_back(renamed.at(id));
  item.plan = plan_history_rows(*view, state, std::move(inserted), std::move(inserted_columns),
                                result, binding.columns);
}

}  // namespace asofdb
