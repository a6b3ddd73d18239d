#include <algorithm>
#include <type_traits>

#include "common/types/ascii.h"
#include "server/settings/setting_definition.h"
#include "server/settings/setting_parsers.h"

namespace asofdb {

namespace {

using Apply = void (*)(SettingValue&, SessionValues&);

// Stores the value's number in the field that the members lead to.
template <auto... Members>
void store(SettingValue& value, SessionValues& values) {
  auto& field = (values.*....*Members);
  field = static_cast<std::remove_reference_t<decltype(field)>>(value.number);
}

void apply_replication_role(SettingValue& value, SessionValues& values) {
  values.enforces_foreign_keys = value.text != "replica";
}

// One line of the table, refined by chained calls.
struct Entry : SettingDefinition {
  constexpr Entry(SettingKind entry_kind, std::string_view entry_name, std::string_view initial,
                  std::string_view purpose)
      : SettingDefinition{entry_name, entry_kind, initial, purpose} {}

  constexpr Entry& in(SettingScope where) { return scope = where, *this; }
  constexpr Entry& sets(Apply function) { return apply = function, *this; }
  constexpr Entry& reported() { return is_reported = true, *this; }
  constexpr Entry& list(bool of_names) { return is_list = true, quotes_items = of_names, *this; }
  constexpr Entry& unchangeable() { return only_default = true, *this; }
  constexpr Entry& for_superusers() { return needs_superuser = true, *this; }
  constexpr Entry& of(std::string_view values) { return choices = values, *this; }
  constexpr Entry& range(int64_t low, int64_t high) { return min = low, max = high, *this; }
  constexpr Entry& counts(SettingUnit what) { return unit = what, *this; }
};

using enum SettingKind;
using enum SettingScope;
using Values = SessionValues;

constexpr std::string_view isolation_levels =
    "serializable, repeatable read, read committed, read uncommitted";

constexpr Entry timeout(std::string_view name, std::string_view purpose, Apply apply) {
  return Entry(Integer, name, "0", purpose).counts(SettingUnit::Milliseconds).sets(apply);
}

constexpr SettingDefinition query_settings[] = {
    Entry(Bool, "enable_optimizer", "on", "Applies the optional rewrite rules.")
        .sets(store<&Values::enable_optimizer>),
    Entry(Bool, "enable_asof_operator", "on", "Runs ASOF joins with the native operator.")
        .sets(store<&Values::enable_asof_operator>),
    Entry(Bool, "asof_require_equality", "on", "Refuses an ASOF join that has no equality.")
        .sets(store<&Values::asof_require_equality>),
    Entry(String, "disabled_rules", "", "Optimizer rules to skip.")
        .list(false)
        .sets(apply_disabled_rules),
    Entry(Enum, "plan_cache_mode", "auto",
          "Whether prepared statements keep one plan for all values.")
        .of("auto, force_generic_plan, force_custom_plan")
        .sets(store<&Values::plan_cache_mode>),
    Entry(Integer, "debug_batch_rows", "2048", "The most rows in a batch.")
        .range(1, max_batch_rows)
        .sets(store<&Values::debug_batch_rows>),
    Entry(Bool, "debug_force_spill", "off", "Spills even when memory is plentiful.")
        .sets(store<&Values::debug_force_spill>),
    Entry(Enum, "debug_asof_strategy", "auto", "Forces a strategy on ASOF joins.")
        .of("auto, sweep, sort, seek")
        .sets(store<&Values::debug_asof_strategy>),
    Entry(String, "search_path", "\"$user\", public", "The schemas searched for bare names.")
        .list(true)
        .sets(apply_search_path),
    Entry(String, "restrict_nonsystem_relation_kind", "", "Kinds of relation that may not be read.")
        .list(false)
        .sets(apply_restricted_relation_kinds),
    Entry(Bool, "row_security", "on", "Off makes it an error to use a table whose policies apply."),
    Entry(Bool, "check_function_bodies", "on", "Off marks a restore, which keeps what it can."),
    Entry(Enum, "session_replication_role", "origin", "A replica does not enforce foreign keys.")
        .of("origin, replica, local")
        .for_superusers()
        .sets(apply_replication_role),
    timeout("statement_timeout", "Cancels a statement that runs longer.",
            store<&Values::statement_timeout_ms>),
    timeout("lock_timeout", "Cancels a statement that waits longer for a lock.",
            store<&Values::lock_timeout_ms>),
    timeout("idle_in_transaction_session_timeout", "Ends a session that idles in a transaction.",
            store<&Values::idle_in_transaction_timeout_ms>),
    timeout("transaction_timeout", "Ends a session whose transaction lasts longer.",
            store<&Values::transaction_timeout_ms>),
    timeout("idle_session_timeout", "Ends a session that idles outside a transaction.",
            store<&Values::idle_session_timeout_ms>),
};

constexpr SettingDefinition client_settings[] = {
    Entry(String, "application_name", "", "Names the client in pg_stat_activity.")
        .reported()
        .sets(apply_application_name),
    Entry(String, "client_encoding", "UTF8", "The client's character set.")
        .reported()
        .sets(apply_client_encoding),
    Entry(Enum, "client_min_messages", "notice", "The least severe message sent to the client.")
        .of("debug5, debug4, debug3, debug2, debug1, log, notice, warning, error")
        .sets(apply_client_min_messages),
    Entry(String, "DateStyle", "ISO, MDY", "The order of day, month and year in input.")
        .reported()
        .list(false)
        .sets(apply_date_style),
    Entry(Enum, "IntervalStyle", "postgres", "How intervals are printed.")
        .reported()
        .of("postgres, postgres_verbose, sql_standard, iso_8601")
        .sets(store<&Values::interval_style>),
    Entry(String, "TimeZone", "UTC", "The zone in which instants are read and printed.")
        .reported()
        .sets(apply_time_zone),
    Entry(Integer, "extra_float_digits", "1", "Above zero, floats are printed exactly.")
        .range(-15, 3)
        .sets(store<&Values::extra_float_digits>),
    Entry(Integer, "timestamp_digits", "6", "The digits of nanosecond times in result columns.")
        .range(6, 9)
        .sets(store<&Values::timestamp_digits>),
    Entry(Enum, "bytea_output", "hex", "How bytea is printed.")
        .of("hex, escape")
        .sets(store<&Values::bytea_as_escapes>),
    Entry(String, "session_authorization", "", "The session's user.").in(Identity).reported(),
    Entry(String, "role", "none", "The role that the session acts as.").in(Identity),
    Entry(Bool, "is_superuser", "off", "Whether that role is a superuser.").in(Fixed).reported(),
};

constexpr SettingDefinition transaction_settings[] = {
    Entry(Enum, "default_transaction_isolation", "read committed", "For each new transaction.")
        .of(isolation_levels)
        .sets(store<&Values::default_mode, &TransactionMode::isolation>),
    Entry(Bool, "default_transaction_read_only", "off", "For each new transaction.")
        .reported()
        .sets(store<&Values::default_mode, &TransactionMode::read_only>),
    Entry(Bool, "default_transaction_deferrable", "off", "For each new transaction.")
        .sets(store<&Values::default_mode, &TransactionMode::deferrable>),
    Entry(Enum, "transaction_isolation", "read committed", "This transaction's isolation level.")
        .in(Transaction)
        .of(isolation_levels)
        .sets(store<&Values::mode, &TransactionMode::isolation>),
    Entry(Bool, "transaction_read_only", "off", "Whether this transaction refuses writes.")
        .in(Transaction)
        .sets(store<&Values::mode, &TransactionMode::read_only>),
    Entry(Bool, "transaction_deferrable", "off", "Has no effect, as no snapshot must wait.")
        .in(Transaction)
        .sets(store<&Values::mode, &TransactionMode::deferrable>),
};

constexpr Entry size_limit(std::string_view name, std::string_view purpose) {
  return Entry(Integer, name, "0", purpose)
      .in(Server)
      .counts(SettingUnit::Bytes)
      .range(0, INT64_MAX);
}

constexpr SettingDefinition server_settings[] = {
    Entry(String, "listen_addresses", "", "The address that the server listens on.").in(Server),
    Entry(Integer, "port", "0", "The configured port.").in(Server),
    Entry(Integer, "threads", "0", "The threads that run queries.").in(Server),
    Entry(Integer, "max_connections", "0", "The most sessions at once.").in(Server),
    Entry(Integer, "superuser_reserved_connections", "0", "Those of them kept for superusers.")
        .in(Server),
    Entry(Bool, "ssl", "off", "Whether the server offers TLS.").in(Server),
    size_limit("memory_limit", "The memory for queries and the block cache together."),
    size_limit("spill_limit", "The disk space for spill files."),

    Entry(String, "asofdb_version", ASOFDB_VERSION, "The release of AsofDB.").in(Fixed),
    Entry(String, "server_version", "15.0", "The dialect of PostgreSQL.").in(Fixed).reported(),
    Entry(Integer, "server_version_num", "150000", "The dialect, as a number.").in(Fixed),
    Entry(String, "server_encoding", "UTF8", "The character set of text.").in(Fixed).reported(),
    Entry(String, "lc_collate", "C", "The locale that orders text.").in(Fixed),
    Entry(String, "lc_ctype", "C", "The locale that classifies characters.").in(Fixed),
    Entry(Bool, "integer_datetimes", "on", "Times count microseconds.").in(Fixed).reported(),
    Entry(Bool, "in_hot_standby", "off", "There are no standbys.").in(Fixed).reported(),
    Entry(Integer, "max_identifier_length", "63", "The most bytes in a name.").in(Fixed),
    Entry(Integer, "max_index_keys", "32", "The most columns in a key.").in(Fixed),
    Entry(Integer, "max_function_args", "100", "As in PostgreSQL.").in(Fixed),
    Entry(Integer, "max_prepared_transactions", "0", "There is no two-phase commit.").in(Fixed),
    Entry(Integer, "block_size", "8192", "The unit of pg_class.relpages.").in(Fixed),
};

constexpr std::string_view no_effect = "Accepted for compatibility; has no effect.";
constexpr std::string_view one_value = "Only the default is supported.";

constexpr SettingDefinition compatibility_settings[] = {
    Entry(Bool, "standard_conforming_strings", "on", one_value).unchangeable().reported(),
    Entry(Bool, "array_nulls", "on", one_value).unchangeable(),
    Entry(Bool, "default_with_oids", "off", one_value).unchangeable(),
    Entry(Bool, "quote_all_identifiers", "off", one_value).unchangeable(),
    Entry(Bool, "transform_null_equals", "off", one_value).unchangeable(),
    Entry(String, "default_table_access_method", "heap", one_value).unchangeable(),
    Entry(String, "default_tablespace", "", one_value).unchangeable(),
    Entry(String, "lc_monetary", "C", one_value).unchangeable(),
    Entry(String, "lc_numeric", "C", one_value).unchangeable(),
    Entry(String, "lc_time", "C", one_value).unchangeable(),
    Entry(Enum, "password_encryption", "scram-sha-256", one_value)
        .of("md5, scram-sha-256")
        .unchangeable(),

    Entry(Bool, "escape_string_warning", "on", no_effect),

    Entry(Bool, "synchronize_seqscans", "on", no_effect),
    Entry(String, "lc_messages", "C", no_effect),
    Entry(Enum, "default_toast_compression", "pglz", no_effect).of("pglz, lz4"),
    Entry(Enum, "synchronous_commit", "on", no_effect)
        .of("local, remote_write, remote_apply, on, off"),
    Entry(Enum, "xmloption", "content", no_effect).of("content, document"),
    Entry(Integer, "default_statistics_target", "100", no_effect).range(1, 10000),
    Entry(Integer, "vacuum_cost_delay", "0", no_effect)
        .counts(SettingUnit::Milliseconds)
        .range(0, 100),
    Entry(Integer, "maintenance_work_mem", "64MB", no_effect).counts(SettingUnit::Kilobytes),
    Entry(Integer, "work_mem", "4MB", no_effect).counts(SettingUnit::Kilobytes),
    Entry(Integer, "max_parallel_workers_per_gather", "2", no_effect).range(0, 1024),
};

// Those of PostgreSQL's planner, which applications set for their roles and databases.
constexpr SettingDefinition planner_settings[] = {
    Entry(Bool, "enable_async_append", "on", no_effect),
    Entry(Bool, "enable_bitmapscan", "on", no_effect),
    Entry(Bool, "enable_gathermerge", "on", no_effect),
    Entry(Bool, "enable_hashagg", "on", no_effect),
    Entry(Bool, "enable_hashjoin", "on", no_effect),
    Entry(Bool, "enable_incremental_sort", "on", no_effect),
    Entry(Bool, "enable_indexonlyscan", "on", no_effect),
    Entry(Bool, "enable_indexscan", "on", no_effect),
    Entry(Bool, "enable_material", "on", no_effect),
    Entry(Bool, "enable_memoize", "on", no_effect),
    Entry(Bool, "enable_mergejoin", "on", no_effect),
    Entry(Bool, "enable_nestloop", "on", no_effect),
    Entry(Bool, "enable_parallel_append", "on", no_effect),
    Entry(Bool, "enable_parallel_hash", "on", no_effect),
    Entry(Bool, "enable_partition_pruning", "on", no_effect),
    Entry(Bool, "enable_seqscan", "on", no_effect),
    Entry(Bool, "enable_sort", "on", no_effect),
    Entry(Bool, "enable_tidscan", "on", no_effect),
    Entry(Bool, "enable_partitionwise_aggregate", "off", no_effect),
    Entry(Bool, "enable_partitionwise_join", "off", no_effect),
    Entry(Bool, "jit", "off", no_effect),
    Entry(Bool, "geqo", "on", no_effect),
    Entry(Bool, "parallel_leader_participation", "on", no_effect),
    Entry(Enum, "constraint_exclusion", "partition", no_effect).of("partition, on, off"),
    Entry(Enum, "force_parallel_mode", "off", no_effect).of("off, on, regress"),
    Entry(Real, "cpu_index_tuple_cost", "0.005", no_effect),
    Entry(Real, "cpu_operator_cost", "0.0025", no_effect),
    Entry(Real, "cpu_tuple_cost", "0.01", no_effect),
    Entry(Real, "cursor_tuple_fraction", "0.1", no_effect),
    Entry(Real, "geqo_seed", "0", no_effect),
    Entry(Real, "geqo_selection_bias", "2", no_effect),
    Entry(Real, "hash_mem_multiplier", "2", no_effect),
    Entry(Real, "parallel_setup_cost", "1000", no_effect),
    Entry(Real, "parallel_tuple_cost", "0.1", no_effect),
    Entry(Real, "random_page_cost", "4", no_effect),
    Entry(Real, "recursive_worktable_factor", "10", no_effect),
    Entry(Real, "seq_page_cost", "1", no_effect),
    Entry(Real, "jit_above_cost", "100000", no_effect).range(-1, INT64_MAX),
    Entry(Real, "jit_inline_above_cost", "500000", no_effect).range(-1, INT64_MAX),
    Entry(Real, "jit_optimize_above_cost", "500000", no_effect).range(-1, INT64_MAX),
    Entry(Integer, "effective_io_concurrency", "1", no_effect),
    Entry(Integer, "from_collapse_limit", "8", no_effect),
    Entry(Integer, "geqo_effort", "5", no_effect),
    Entry(Integer, "geqo_generations", "0", no_effect),
    Entry(Integer, "geqo_pool_size", "0", no_effect),
    Entry(Integer, "geqo_threshold", "12", no_effect),
    Entry(Integer, "join_collapse_limit", "8", no_effect),
    Entry(Integer, "maintenance_io_concurrency", "10", no_effect),
    Entry(Integer, "max_parallel_maintenance_workers", "2", no_effect),
    Entry(Integer, "max_parallel_workers", "8", no_effect),
    Entry(Integer, "effective_cache_size", "4GB", no_effect).counts(SettingUnit::Kilobytes),
    Entry(Integer, "gin_pending_list_limit", "4MB", no_effect).counts(SettingUnit::Kilobytes),
    Entry(Integer, "min_parallel_index_scan_size", "512kB", no_effect)
        .counts(SettingUnit::Kilobytes),
    Entry(Integer, "min_parallel_table_scan_size", "8MB", no_effect).counts(SettingUnit::Kilobytes),
    Entry(Integer, "temp_buffers", "8MB", no_effect).counts(SettingUnit::Kilobytes),
};

}  // namespace

std::span<const SettingDefinition> all_settings() {
  static const std::vector<SettingDefinition> sorted = [] {
    using Group = std::span<const SettingDefinition>;
    std::vector<SettingDefinition> all;
    for (const Group group :
         {Group(query_settings), Group(client_settings), Group(transaction_settings),
          Group(server_settings), Group(compatibility_settings), Group(planner_settings)}) {
      all.insert(all.end(), group.begin(), group.end());
    }
    std::sort(all.begin(), all.end(), [](const SettingDefinition& a, const SettingDefinition& b) {
      return ascii::lowered(a.name) < ascii::lowered(b.name);
    });
    return all;
  }();
  return sorted;
}

}  // namespace asofdb
