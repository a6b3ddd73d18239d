#include "executor/views/view_refresher.h"

#include <algorithm>
#include <utility>

#include "catalog/schema/time_declaration.h"
#include "catalog/schema/view_history.h"
#include "common/types/datetime/arithmetic.h"
#include "executor/operators/view/change_finder.h"
#include "planner/binder/binder.h"
#include "planner/optimizer.h"
#include "planner/views/definitions_hash.h"
#include "planner/views/time_map.h"
#include "planner/views/view_plans.h"
#include "storage/table/partitions.h"
#include "storage/table/table_snapshot.h"
#include "transaction/views/view_storage.h"

namespace asofdb {
namespace {

// A view that has been restored may have its own as well as those of the dump.
constexpr size_t max_restored_spans = 2 * max_kept_spans;

ViewState state_of_view(Transaction& transaction, const TableDefinition& view) {
  return *transaction.rows(view)->view_state();
}

// False if the view reads the table only as a small one, whose expiry is a change like any other.
bool follows_time_of(const IncrementalView& view, const TableDefinition& table,
                     AttributeNumber column) {
  bool follows = false;
  for (const ViewSource* source : view.sources()) {
    const uint32_t time = source->subject.time;
    if (source->table->oid != table.oid || time == 0) continue;
    follows = true;
    if (std::cmp_equal(time, column)) continue;
    const auto name_of = [&](auto number) {
      return table.columns[table.position_of(static_cast<AttributeNumber>(number))].name;
    };
    throw SqlError(SqlState::FeatureNotSupported,
                   "rows of \"{}\" cannot expire while materialized view \"{}\" reads them",
                   table.name, view.table->name)
        .with_detail(fmt::format("They expire by \"{}\", but the view is kept by \"{}\", so no "
                                 "horizon can keep its history.",
                                 name_of(column), name_of(time)))
        .with_hint("Use the same column for both, or DELETE the rows.");
  }
  return follows;
}

SqlError not_history(const TableDefinition& history) {
  return SqlError(SqlState::InvalidParameterValue, "the rows inserted into \"{}\" are no history",
                  history.name)
      .with_detail(fmt::format(
          "One row must give a horizon in the last column, and no time. At most {} may give the "
          "start and end of a later span. The times of the others must lie before the horizon or "
          "in such a span.",
          max_restored_spans))
      .with_hint("TRUNCATE the table to discard the inserted rows. The view keeps its own.");
}

int64_t time_or(const Value& time, int64_t otherwise) {
  return time.is_null() ? otherwise : static_cast<int64_t>(time.as_integer());
}

}  // namespace

std::vector<Oid> incremental_views_on(const Catalog& catalog, Oid table) {
  std::vector<Oid> views;
  for (const ObjectPtr& dependent : catalog.dependents(table)) {
    const auto* view = dependent->as<TableDefinition>();
    if (view && view->is_incremental_view() && view->oid != table) views.push_back(view->oid);
  }
  return views;
}

ScannedRows rows_of_view(std::shared_ptr<const IncrementalView> view, const Snapshot& snapshot) {
  FunctionScan scan;
  scan.function = std::move(view);
  return {scan, snapshot};
}

ViewRefresher::ViewRefresher(QueryEnvironment environment, const FunctionContext& statement,
                             LockWait wait, Binder bind)
    : environment_(std::move(environment)),
      transaction_(*environment_.transaction.writer),
      statement_(statement),
      wait_(wait),
      bind_(std::move(bind)) {}

const FunctionContext& ViewRefresher::statement() {
  catalog_ = transaction_.context();
  statement_.catalog = catalog_.get();
  return statement_;
}

QueryEnvironment ViewRefresher::environment_with(ScannedRows rows) const {
  QueryEnvironment environment = environment_;
  environment.transaction = {.rows = std::move(rows), .writer = &transaction_};
  return environment;
}

Task<TablePtr> ViewRefresher::lock(Oid view) {
  co_await transaction_.lock(view, LockMode::ExclusiveOfWriters, wait_);
  co_return transaction_.catalog()->find<TableDefinition>(view);
}

Task<ViewRefresher::ViewPtr> ViewRefresher::lock_and_bind(Oid view) {
  const TablePtr table = co_await lock(view);
  while (table) {
    ViewPtr bound = bind_(table);
    std::vector<JournalNeed> needs;
    for (const ViewSource* source : bound->sources()) {
      needs.push_back({source->table->storage_id, source->subject});
    }
    if (!co_await subscribe_to_journals(transaction_, *table, needs)) co_return bound;
  }
  co_return nullptr;
}

Task<uint64_t> ViewRefresher::run(Plan plan, const IncrementalView& view, const ScannedRows& rows) {
  const FunctionContext functions = view.context_within(statement());
  optimize(plan, {view.functions, functions, rows});
  Query query(std::make_shared<const Plan>(std::move(plan)), functions, environment_with(rows));
  co_return co_await query.run(statement_.cancellation);
}

Task<void> ViewRefresher::delete_stored_rows(const IncrementalView& view, const TimeSpans& times) {
  for (Plan& plan : plan_stored_deletes(view, times)) {
    const ScannedRows stored(*plan.root, transaction_);
    co_await run(std::move(plan), view, stored);
  }
}

Task<uint64_t> ViewRefresher::insert_rows(const IncrementalView& view, Plan query,
                                          const ScannedRows& rows) {
  const FunctionContext functions = view.context_within(statement());
  return run(
      bind_insert_from(view.table, std::move(query), {transaction_, view.functions, functions}),
      view, rows);
}

Task<uint64_t> ViewRefresher::store(ViewPtr view, RefreshScope scope) {
  const QueryEnvironment environment = environment_with(rows_of_view(view, transaction_));
  const ScannedRows& rows = environment.transaction.rows;
  const ViewState old = state_of_view(transaction_, *view->table);
  ChangeFinder finder(environment, statement());
  ViewState state{snapshot_commit(transaction_), co_await finder.unsettled_times(*view),
                  old.horizon};
  state.kept = old.kept;
  state.definitions_hash = definitions_hash(*view);
  for (const ViewSource* source : view->sources()) {
    const Oid id = source->table->storage_id;
    state.sources[id] = old.may_expire_before(id);
  }
  TimeSpans times = old.history().complement();
  if (scope == RefreshScope::Changes) times = co_await finder.changed_times(*view);

  uint64_t count = 0;
  if (!times.empty()) {
    co_await delete_stored_rows(*view, times);
    const FunctionContext functions = view->context_within(statement());
    count = co_await insert_rows(*view, plan_view_rows(*view, {}, times, functions, rows), rows);
  }
  co_await save_state(*view, std::move(state));
  co_return count;
}

Task<uint64_t> ViewRefresher::refresh(Oid view, RefreshScope scope) {
  const ViewPtr bound = co_await lock_and_bind(view);
  if (!bound || !sees_latest_rows(transaction_, *bound->table)) co_return 0;
  co_return co_await store(bound, scope);
}

Task<void> ViewRefresher::save_state(const IncrementalView& view, ViewState state) {
  const bool has_horizon = state.horizon.has_value();
  set_view_state(transaction_, *view.table, std::move(state));
  while (has_horizon && !history_table_of(*transaction_.catalog(), view.table->oid)) {
    const auto history = make_history_table(*transaction_.catalog(), *view.table, view.time_type());
    co_await transaction_.lock_name(history->parent, history->name, wait_);
    if (transaction_.catalog()->is_name_taken(history->parent, history->name)) continue;
    history->oid = transaction_.allocate_oid();
    history->storage_id = transaction_.allocate_oid();
    transaction_.put(history);
  }
}

Task<void> ViewRefresher::make_history(const IncrementalView& view, const TimeSpans& times) {
  transaction_.require_latest_rows(*view.table);
  ViewState state = state_of_view(transaction_, *view.table);
  state.add_history(times);
  co_await save_state(view, std::move(state));
}

Task<TimeSpans> ViewRefresher::inserted_history_times(const IncrementalView& view, TablePtr history,
                                                      const ScannedRows& rows) {
  TimeSpans times;
  const auto add_bounds = [&](const Batch& batch) {
    for (uint32_t row = 0; row < batch.columns[0].size(); ++row) {
      TimeSpans span = TimeSpans::before(time_or(batch.columns[1].value_at(row), earliest_time));
      span.remove(TimeSpans::before(time_or(batch.columns[0].value_at(row), earliest_time)));
      times.add(span);
      if (times.spans().size() > max_restored_spans + 1) throw not_history(*history);
    }
  };
  const FunctionContext functions = view.context_within(statement());
  co_await for_each_batch_of(plan_inserted_history_bounds(view, history, functions), view.functions,
                             functions, environment_with(rows), add_bounds);
  if (times.empty() || times.spans()[0].first != earliest_time) throw not_history(*history);
  co_return times;
}

Task<void> ViewRefresher::restore_history(Oid oid) {
  const ViewPtr view = co_await lock_and_bind(oid);
  TablePtr history = history_table_of(*transaction_.catalog(), oid);
  if (!history || transaction_.rows(*history)->live_rows() == 0) co_return;
  co_await transaction_.lock(history->oid, LockMode::Exclusive, wait_);
  history = history_table_of(*transaction_.catalog(), oid);
  if (!history) co_return;
  transaction_.require_latest_rows(*history);

  Plan inserted = plan_inserted_history(*view, history, view->context_within(statement()));
  const ScannedRows rows(*inserted.root, transaction_);
  const TimeSpans times = co_await inserted_history_times(*view, history, rows);
  const FunctionContext functions = view->context_within(statement());
  const std::vector<Value> summary =
      co_await only_row_of(plan_inserted_history_summary(*view, history, times, functions),
                           view->functions, functions, environment_with(rows));
  if (summary[1] != summary[2]) throw not_history(*history);
  // The view's older history stays.
  const std::optional<int64_t> horizon = state_of_view(transaction_, *view->table).horizon;
  TimeSpans replaced = times;
  replaced.remove(
      TimeSpans::before(std::min({horizon.value_or(earliest_time), time_or(summary[0], latest_time),
                                  times.spans()[0].last + 1})));
  co_await make_history(*view, times);
  co_await delete_stored_rows(*view, replaced);
  co_await insert_rows(*view, std::move(inserted), rows);
  const auto emptied = std::make_shared<TableDefinition>(*history);
  emptied->storage_id = transaction_.allocate_oid();
  transaction_.put(emptied);
}

Task<void> ViewRefresher::keep_history(Oid view, TablePtr table, AttributeNumber column,
                                       int64_t cut) {
  const ViewPtr bound = co_await lock_and_bind(view);
  if (!bound || !follows_time_of(*bound, *table, column)) co_return;
  transaction_.require_latest_rows(*bound->table);
  co_await store(bound, RefreshScope::Changes);
  const QueryEnvironment environment = environment_with(rows_of_view(bound, transaction_));
  ChangeFinder finder(environment, statement());
  const TimeSpans made = co_await finder.times_made_from(*bound, table->oid, cut);
  ViewState state = state_of_view(transaction_, *bound->table);
  state.add_history(made);
  state.kept.close_gaps(max_kept_spans);
  if (const auto source = state.sources.find(table->storage_id); source != state.sources.end()) {
    source->second = std::max(source->second, cut);
  }
  co_await save_state(*bound, std::move(state));
}

Task<void> ViewRefresher::apply_retention(Oid view) {
  const TablePtr table = transaction_.catalog()->find<TableDefinition>(view);
  if (!table || !table->materialized->incremental->retention) co_return;
  const ViewPtr bound = bind_(table);
  const Interval kept =
      parse_retention(*table->materialized->incremental->retention, bound->time_type());
  const int64_t oldest = subtract_interval_saturating(statement_.transaction_start, kept, nullptr);
  const FunctionContext functions = bound->context_within(statement());
  const int64_t cut = TimeMap(bound->path.time, bound->path.column, functions)
                          .floor(time_of_timestamp(oldest, bound->time_type()));
  const ScannedRows rows = rows_of_view(bound, transaction_);
  Plan due = plan_view_rows(*bound, TimeSpans::before(cut), {}, functions, rows);
  due.result.clear();
  if (co_await run(std::move(due), *bound, rows) == 0 || co_await lock(view) != table) co_return;

  for (const Oid above : incremental_views_on(*transaction_.catalog(), view)) {
    co_await keep_history(above, table, table->columns[bound->time_position].number, cut);
  }
  co_await make_history(*bound, TimeSpans::before(cut));
  co_await delete_stored_rows(*bound, TimeSpans::before(cut));
}

}  // namespace asofdb
