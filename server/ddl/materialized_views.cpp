#include "server/ddl/materialized_views.h"

#include <algorithm>

#include "server/ddl/existing_rows.h"
#include "server/ddl/incremental_views.h"
#include "server/ddl/statements.h"

namespace asofdb {
namespace {

// Gives the view new, empty storage. Open snapshots keep the old rows.
void discard_rows(Ddl& ddl, Oid oid, bool will_be_filled) {
  const auto view = ddl.copy_of<TableDefinition>(oid);
  give_empty_storage(ddl, *view);
  view->materialized->is_populated = will_be_filled;
  ddl.put(view);
}

// Returns the number of rows.
Task<uint64_t> store_query_result(Ddl& ddl, Oid oid) {
  if (ddl.table(oid)->is_incremental_view()) co_return co_await refresh_incremental_view(ddl, oid);
  uint64_t count = 0;
  co_await ddl.host().as_owner_of(ddl.table(oid), [&]() -> Task<void> {
    BoundStatement query = bind_defining_query(*ddl.table(oid), ddl.host().bind_context());
    ddl.host().check_uses(query.uses);
    ScannedRows rows(*query.plan.root, ddl.transaction());
    discard_rows(ddl, oid, true);
    Plan insert =
        bind_insert_from(ddl.table(oid), std::move(query.plan), ddl.host().bind_context());
    count = co_await ddl.host().run(std::move(insert), std::move(rows));
  });
  co_return count;
}

// No refresh holds up readers here, so CONCURRENTLY has only PostgreSQL's conditions to check.
void require_concurrent_refresh(const Ddl& ddl, const TableDefinition& view, bool skips_data) {
  if (!view.materialized->is_populated) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "CONCURRENTLY cannot be used when the materialized view is not populated");
  }
  if (skips_data) {
    throw SqlError(SqlState::SyntaxError,
                   "CONCURRENTLY and WITH NO DATA options cannot be used together");
  }
  if (view.is_incremental_view()) return;
  if (std::ranges::any_of(view.indexes, &IndexDefinition::is_unique_on_columns)) return;
  throw SqlError(SqlState::ObjectNotInPrerequisiteState,
                 "cannot refresh materialized view \"{}.{}\" concurrently",
                 ddl.catalog().find(view.parent)->name, view.name)
      .with_hint("Create a unique index, with no WHERE clause, on one or more of its columns.");
}

}  // namespace

Task<std::string> create_materialized_view(Ddl& ddl, const pg::CreateTableAsStmt& statement) {
  constexpr const char* tag_without_rows = "CREATE MATERIALIZED VIEW";
  const pg::IntoClause& into = statement.into();
  if (into.rel().relpersistence() == "u") {
    throw SqlError(SqlState::FeatureNotSupported, "materialized views cannot be unlogged");
  }
  std::optional<IncrementalOptions> incremental = incremental_options_in(ddl, into);
  StoredQuery query = co_await bind_and_lock_query(ddl, statement.query());
  if (reads_temporary_objects(ddl.catalog(), query)) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "materialized views must not use temporary tables or views");
  }
  const auto view = co_await begin_table(ddl, into.rel(), pg::ONCOMMIT_NOOP, into.access_method(),
                                         statement.if_not_exists());
  if (!view) co_return tag_without_rows;
  view->kind = ObjectKind::MaterializedView;
  view->materialized.emplace().is_populated = incremental.has_value();
  view->materialized->incremental = std::move(incremental);
  const Plan source = describe_stored_query(ddl.part(statement.query()), ddl.host().bind_context());
  append_result_columns(*view, source, into.col_names());
  set_defining_query(*view, std::move(query));
  ddl.put(view);
  if (view->is_incremental_view()) check_incremental_view(ddl, view);
  if (into.skip_data()) co_return tag_without_rows;
  co_return fmt::format("SELECT {}", co_await store_query_result(ddl, view->oid));
}

Task<void> refresh_materialized_view(Ddl& ddl, const pg::RefreshMatViewStmt& statement) {
  const RelationPtr relation = co_await ddl.lock_owned_relation(ddl.name_of(statement.relation()));
  if (relation->kind != ObjectKind::MaterializedView) {
    throw SqlError(SqlState::FeatureNotSupported, "\"{}\" is not a materialized view",
                   relation->name);
  }
  const TablePtr view = ddl.table(relation->oid);
  if (statement.concurrent()) require_concurrent_refresh(ddl, *view, statement.skip_data());
  if (statement.skip_data() && view->is_incremental_view()) {
    throw unsupported("REFRESH ... WITH NO DATA of an incremental view")
        .with_detail("It always equals its query, and must keep its history.");
  }
  if (statement.skip_data()) co_return discard_rows(ddl, view->oid, false);
  co_await store_query_result(ddl, view->oid);
}

}  // namespace asofdb
