#include "server/engine/view_jobs.h"

#include "catalog/access/column_privileges.h"
#include "executor/operators/view/change_finder.h"
#include "executor/views/view_refresher.h"
#include "planner/binder/incremental_views.h"
#include "planner/views/time_map.h"
#include "server/engine/engine.h"
#include "server/settings/setting_definition.h"
#include "storage/journal/view_state.h"
#include "storage/table/table_snapshot.h"
#include "transaction/transaction.h"

namespace asofdb {
namespace {

// A job gives up on a view's lock after this long. The holder may be the very session that waits
// for the job, as in CHECKPOINT, and deadlock detection cannot see that cycle.
constexpr int64_t view_lock_timeout_ms = 5000;

std::shared_ptr<const DatabaseDefinition> database_of_view(const Catalog& catalog,
                                                           const TableDefinition& view) {
  return catalog.find<DatabaseDefinition>(catalog.find(view.parent)->parent);
}

SessionValues settings_for_jobs(Engine& engine, const DatabaseDefinition& database) {
  SessionValues values = engine.default_settings();
  assign_setting(values, "lc_ctype", database.lc_ctype);
  values.ctype = database.locale().ctype;
  values.enums = engine.instance().catalog()->enums();
  return values;
}

// A transaction with no client.
class ViewTransaction {
 public:
  ViewTransaction(Engine& engine, const DatabaseDefinition& database, const std::string& role,
                  Cancellation* cancellation)
      : engine_(engine),
        settings_(settings_for_jobs(engine, database)),
        session_(engine.instance(), database.name, role),
        transaction_(session_),
        functions_{settings_, engine.clock().time_of_day(), engine.clock().time_of_day(),
                   cancellation} {
    functions_.ctype = settings_.ctype;
    functions_.clock = &engine.clock();
    transaction_.begin_statement(settings_);
  }

  Transaction& transaction() { return transaction_; }
  const FunctionContext& functions() const { return functions_; }

  QueryEnvironment environment() {
    return {.scheduler = engine_.scheduler(),
            .memory = engine_.memory(),
            .spill_space = &engine_.spill_space(),
            .transaction = {.writer = &transaction_},
            .queue = &engine_.memory_queue(),
            .registry = &engine_.functions()};
  }

  BoundView bind(const TablePtr& view) {
    functions_.catalog = transaction_.context().get();
    return bind_incremental_view(view, BindContext{transaction_, engine_.functions(), functions_});
  }

  ViewRefresher refresher(LockWait wait) {
    return {environment(), functions_, wait, [this](const TablePtr& view) {
              const BoundView bound = bind(view);
              for (const RelationUse& use : bound.uses) {
                require_column_privileges(*transaction_.catalog(), use.role, *use.relation,
                                          use.privilege, use.columns);
              }
              return bound.view;
            }};
  }

 private:
  Engine& engine_;
  const SessionValues settings_;
  CatalogSession session_;
  Transaction transaction_;
  FunctionContext functions_;
};

TimeSpans changed_times_at_most(ViewTransaction& reading,
                                const std::shared_ptr<const IncrementalView>& view) {
  QueryEnvironment environment = reading.environment();
  environment.transaction = {rows_of_view(view, reading.transaction())};
  ChangeFinder finder(environment, reading.functions(), false);
  std::optional<TimeSpans> times;
  std::exception_ptr failure;
  const auto find = [&]() -> Task<void> { times = co_await finder.changed_times(*view); };
  start_detached(find(), [&](std::exception_ptr thrown) { failure = std::move(thrown); });
  if (failure) std::rethrow_exception(failure);
  ASOFDB_CHECK(times.has_value());
  return *std::move(times);
}

// Whether a dump is still being restored into the view. Its tables may be only partly loaded, and
// rows computed from them must not become permanent history.
bool awaits_restore(const TableDefinition& view, const Clock& clock) {
  return view.materialized->incremental->restoring_until > clock.time_of_day();
}

ViewStatus::Spans shown_spans(const TimeSpans& times, Type type) {
  const TimeDomain domain(type);
  const Value none = Value::null(type);
  ViewStatus::Spans shown;
  for (const auto [first, last] : times.spans()) {
    shown.emplace_back(first == earliest_time ? none : domain.value_from(first),
                       last == latest_time ? none : domain.value_from(last + 1));
  }
  return shown;
}

void describe_times(ViewTransaction& reading, const ViewState& state, ViewStatus& status) {
  const std::shared_ptr<const IncrementalView> view = reading.bind(status.view).view;
  const TimeSpans changed = changed_times_at_most(reading, view);
  const TimeDomain domain(view->time_type());
  const Value none = Value::null(view->time_type());
  status.source = view->path.source.table;
  status.time_position = view->time_position;
  status.horizon = state.horizon ? domain.value_from(*state.horizon) : none;
  status.has_changed_null_time = changed.has_null();
  status.changed_spans = shown_spans(changed, view->time_type());
  status.kept_spans = shown_spans(state.kept, view->time_type());
}

ViewStatus status_of_view(ViewTransaction& reading, const TablePtr& table, const Clock& clock) {
  const ViewState state = *reading.transaction().rows(*table)->view_state();
  ViewStatus status{table, state.commit, awaits_restore(*table, clock)};
  try {
    describe_times(reading, state, status);
  } catch (const SqlError& error) {
    status.last_failure = {error, clock.time_of_day()};
  }
  return status;
}

}  // namespace

Task<void> ViewJobs::run(std::vector<TablePtr> views, Purpose purpose, Work work,
                         Cancellation& cancellation) {
  const std::shared_ptr<const Catalog> catalog = engine_.instance().catalog();
  std::erase_if(views, [&](const TablePtr& each) { return !catalog->find(each->oid); });
  if (views.empty()) co_return;
  TablePtr view = catalog->find<TableDefinition>(views.front()->oid);
  try {
    ViewTransaction job(engine_, *database_of_view(*catalog, *view),
                        catalog->find(view->owner)->name, &cancellation);
    ViewRefresher refresher =
        job.refresher({&cancellation, view_lock_timeout_ms, purpose == Purpose::Store});
    for (const TablePtr& each : views) {
      view = each;
      co_await work(refresher, view->oid);
    }
    co_await job.transaction().commit();
  } catch (...) {
    cancellation.check();
    const SqlError cause = to_sql_error(std::current_exception());
    // The database is being dropped or renamed, or the view is being stored or changed.
    const bool is_busy = cause.state() == SqlState::InvalidCatalogName ||
                         cause.state() == SqlState::LockNotAvailable;
    if (is_busy && purpose == Purpose::Store) co_return;
    const SqlError error =
        SqlError(cause.state(), "{} materialized view \"{}\": {}",
                 purpose == Purpose::Store ? "could not store" : "retention waits for", view->name,
                 cause.message())
            .with_detail(cause.detail())
            .with_hint(cause.hint());
    note_outcome(view->oid, purpose, ViewFailure{error, engine_.clock().time_of_day()});
    throw SqlError(error);
  }
  for (const TablePtr& each : views) {
    note_outcome(each->oid, purpose, std::nullopt);
    if (purpose == Purpose::SourceRetention) note_outcome(each->oid, Purpose::Store, std::nullopt);
  }
}

void ViewJobs::note_outcome(Oid view, Purpose purpose, std::optional<ViewFailure> failure) {
  const std::shared_ptr<const Catalog> catalog = engine_.instance().catalog();
  const std::lock_guard lock(mutex_);
  std::erase_if(failures_, [&](const auto& each) { return !catalog->find(each.first.first); });
  failures_.erase({view, purpose});
  if (failure) failures_.emplace(std::pair(view, purpose), *std::move(failure));
}

Task<void> ViewJobs::store(Oid view, Cancellation& cancellation) {
  const TablePtr table = engine_.instance().catalog()->find_table_stored_as(view);
  if (!table) co_return;
  const Work work = [](ViewRefresher& refresher, Oid oid) -> Task<void> {
    co_await refresher.refresh(oid, RefreshScope::Changes);
  };
  co_await run({table}, Purpose::Store, work, cancellation);
}

Task<void> ViewJobs::apply_retention(Oid view, Cancellation& cancellation) {
  const TablePtr table = engine_.instance().catalog()->find_table_stored_as(view);
  if (!table || !table->is_incremental_view() || awaits_restore(*table, engine_.clock())) co_return;
  if (!table->materialized->incremental->retention) co_return;
  const Work work = [](ViewRefresher& refresher, Oid oid) {
    return refresher.apply_retention(oid);
  };
  co_await run({table}, Purpose::OwnRetention, work, cancellation);
}

bool ViewJobs::is_read_by_views(Oid table) const {
  const std::shared_ptr<const Catalog> catalog = engine_.instance().catalog();
  const TablePtr found = catalog->find_table_stored_as(table);
  return found && !incremental_views_on(*catalog, found->oid).empty();
}

Task<bool> ViewJobs::keep_history(Oid table, int64_t cut, Cancellation& cancellation) {
  const std::shared_ptr<const Catalog> catalog = engine_.instance().catalog();
  const TablePtr source = catalog->find_table_stored_as(table);
  if (!source || !source->time) co_return false;
  std::vector<TablePtr> views;
  for (const Oid oid : incremental_views_on(*catalog, source->oid)) {
    views.push_back(catalog->find<TableDefinition>(oid));
    if (awaits_restore(*views.back(), engine_.clock())) co_return false;
  }
  const Work work = [&](ViewRefresher& refresher, Oid oid) {
    return refresher.keep_history(oid, source, source->time->column, cut);
  };
  // One transaction for all the views: unless the rows do expire, none may turn them into history.
  co_await run(std::move(views), Purpose::SourceRetention, work, cancellation);
  co_return true;
}

std::vector<ViewStatus> ViewJobs::statuses(Oid database) {
  const std::shared_ptr<const Catalog> latest = engine_.instance().catalog();
  ViewTransaction reading(engine_, *latest->find<DatabaseDefinition>(database),
                          latest->find(postgres_role_oid)->name, nullptr);
  std::vector<ViewStatus> all;
  for (const RelationPtr& relation : reading.transaction().catalog()->relations(database)) {
    const TablePtr table = object_cast<TableDefinition>(relation);
    if (table && table->is_incremental_view())
      all.push_back(status_of_view(reading, table, engine_.clock()));
  }
  const std::lock_guard lock(mutex_);
  for (ViewStatus& status : all) {
    for (const auto& [job, failure] : failures_) {
      const bool is_later = !status.last_failure || status.last_failure->time <= failure.time;
      if (job.first == status.view->oid && is_later) status.last_failure = failure;
    }
  }
  return all;
}

}  // namespace asofdb
