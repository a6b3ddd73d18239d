#include "server/system/statistics_views.h"

#include <map>
#include <optional>

#include "catalog/system/system_table.h"
#include "common/types/scalars/position_text.h"
#include "functions/numeric/numeric_kernels.h"
#include "server/session/session_context.h"

// Counts run from the start of the server. What happens but is not counted is NULL, and what cannot
// happen is zero.
namespace asofdb {
namespace {

void fill_databases(const FunctionContext& context, SystemRows& rows) {
  Engine& engine = context.session->engine();
  std::map<Oid, int32_t> sessions;
  engine.activities().for_each([&](Activity& activity) { ++sessions[activity.status().database]; });
  for (const auto& database : context.catalog->catalog().databases()) {
    const DatabaseCounters& counters = engine.database_counters().of(database->oid);
    const double active_ms = static_cast<double>(counters.statement_micros) / 1000;
    rows.add_cells(std::vector<RowCell>(rows.column_count()));
    rows.set("datid", database->oid);
    rows.set("datname", database->name);
    rows.set("numbackends", sessions[database->oid]);
    rows.set("xact_commit", counters.commits.load());
    rows.set("xact_rollback", counters.rollbacks.load());
    rows.set("conflicts", 0);
    rows.set("deadlocks", counters.deadlocks.load());
    rows.set("active_time", Value::of(TypeId::Float8, active_ms));
    rows.set("sessions", counters.sessions.load());
    rows.set("stats_reset", engine.start_time());
  }
}

void fill_recovery_conflicts(const FunctionContext& context, SystemRows& rows) {
  for (const auto& database : context.catalog->catalog().databases()) {
    rows.add_named({{"datid", database->oid}, {"datname", database->name}});
  }
}

void fill_archiver(const FunctionContext& context, SystemRows& rows) {
  rows.add_named({{"stats_reset", context.session->engine().start_time()}});
}

// The exporters read every column of this into a number, so none may be NULL.
void fill_background_writer(const FunctionContext& context, SystemRows& rows) {
  Engine& engine = context.session->engine();
  const StoreMetrics store = engine.instance().metrics();
  rows.add_named({{"checkpoints_req", store.checkpoints},
                  {"buffers_checkpoint", store.blocks_written},
                  {"buffers_alloc", store.columns_read},
                  {"stats_reset", engine.start_time()}});
}

void fill_log(const FunctionContext& context, SystemRows& rows) {
  Engine& engine = context.session->engine();
  const StoreMetrics store = engine.instance().metrics();
  const RowCell none;
  rows.add({store.commits, 0, numeric_value(Numeric::of(store.log_bytes)), 0, none, store.log_syncs,
            none, none, engine.start_time()});
}

}  // namespace

void add_statistics_views(VirtualTableRegistry& registry) {
  const SystemTableShape shapes[] = {
      {12266, "pg_stat_database",
       "datid oid, datname name, numbackends int4, xact_commit int8, xact_rollback int8, "
       "blks_read int8, blks_hit int8, tup_returned int8, tup_fetched int8, tup_inserted int8, "
       "tup_updated int8, tup_deleted int8, conflicts int8, temp_files int8, temp_bytes int8, "
       "deadlocks int8, checksum_failures int8, checksum_last_failure timestamptz, "
       "blk_read_time float8, blk_write_time float8, session_time float8, active_time float8, "
       "idle_in_transaction_time float8, sessions int8, sessions_abandoned int8, "
       "sessions_fatal int8, sessions_killed int8, stats_reset timestamptz",
       fill_databases},
      {12271, "pg_stat_database_conflicts",
       "datid oid, datname name, confl_tablespace int8, confl_lock int8, confl_snapshot int8, "
       "confl_bufferpin int8, confl_deadlock int8",
       fill_recovery_conflicts},
      {12285, "pg_stat_archiver",
       "archived_count int8, last_archived_wal text, last_archived_time timestamptz, "
       "failed_count int8, last_failed_wal text, last_failed_time timestamptz, "
       "stats_reset timestamptz",
       fill_archiver},
      {12289, "pg_stat_bgwriter",
       "checkpoints_timed int8, checkpoints_req int8, checkpoint_write_time float8, "
       "checkpoint_sync_time float8, buffers_checkpoint int8, buffers_clean int8, "
       "maxwritten_clean int8, buffers_backend int8, buffers_backend_fsync int8, "
       "buffers_alloc int8, stats_reset timestamptz",
       fill_background_writer},
      {12293, "pg_stat_wal",
       "wal_records int8, wal_fpi int8, wal_bytes numeric, wal_buffers_full int8, wal_write int8, "
       "wal_sync int8, wal_write_time float8, wal_sync_time float8, stats_reset timestamptz",
       fill_log},
  };
  for (const SystemTableShape& shape : shapes) add_system_table(registry, shape);
}

void add_log_position_functions(FunctionRegistry& registry) {
  using enum TypeId;
  const auto distance = [](int64_t a, int64_t b) { return asofdb::Numeric::of(Int128{a} - b); };
  const Signature of_two_positions{{PgLsn, PgLsn}, TypeId::Numeric};
  registry.add_scalar("pg_wal_lsn_diff", of_two_positions, distance).never_fails();
  registry.add_operator("-", of_two_positions, distance).never_fails();
  const auto bytes_logged = [](const ScalarCall& call) {
    const uint64_t bytes = call.context.session->engine().instance().metrics().log_bytes;
    return static_cast<int64_t>(bytes ^ lsn_order_bit);
  };
  for (const char* stage : {"", "_insert", "_flush"}) {
    registry.add_scalar(fmt::format("pg_current_wal{}_lsn", stage), {{}, PgLsn}, bytes_logged)
        .volatile_per_row();
  }
  // These are NULL on any server that has never been a standby.
  const auto nothing = [] { return std::optional<int64_t>(); };
  registry.add_scalar("pg_last_wal_receive_lsn", {{}, PgLsn}, nothing).stable();
  registry.add_scalar("pg_last_wal_replay_lsn", {{}, PgLsn}, nothing).stable();
  registry.add_scalar("pg_last_xact_replay_timestamp", {{}, TimestampTz}, nothing).stable();
}

}  // namespace asofdb
