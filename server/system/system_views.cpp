#include "server/system/system_views.h"
#include "executor/formats/copy_progress.h"

#include "catalog/access/privileges.h"
#include "catalog/access/row_security.h"
#include "catalog/schema/predefined_roles.h"
#include "catalog/system/system_table.h"
#include "common/types/nested/array.h"
#include "server/session/plan_cache.h"
#include "server/session/session_context.h"
#include "server/settings/setting_definition.h"
#include "server/system/lock_views.h"
#include "server/system/session_functions.h"

namespace asofdb {

namespace {

constexpr Oid first_session_view_oid = 15000;

struct SeenSession {
  int32_t process_id;
  ActivityStatus status;
  bool shows_details;  // to the role that is looking
};

std::vector<SeenSession> seen_sessions(const FunctionContext& context) {
  std::vector<SeenSession> sessions;
  context.session->engine().activities().for_each([&](Activity& activity) {
    sessions.push_back({activity.key().process_id, activity.status(), false});
  });
  std::erase_if(sessions, [](const SeenSession& seen) { return seen.status.user == 0; });
  const bool sees_all = has_rights_of(context.catalog->catalog(), context.catalog->role(),
                                      predefined_role::read_all_stats);
  for (SeenSession& seen : sessions) {
    seen.shows_details = sees_all || has_rights_of(context.catalog->catalog(),
                                                   context.catalog->role(), seen.status.user);
  }
  return sessions;
}

RowCell name_cell(const FunctionContext& context, Oid oid) {
  const ObjectPtr object = context.catalog->catalog().find(oid);
  return object ? RowCell(object->name) : RowCell();
}

std::string_view state_name(const ActivityStatus& status) {
  if (status.is_active) return "active";
  switch (status.transaction) {
    case TransactionStatus::InBlock: return "idle in transaction";
    case TransactionStatus::Failed: return "idle in transaction (aborted)";
    default: return "idle";
  }
}

struct WaitEvent {
  RowCell type;
  RowCell name;
};

WaitEvent wait_event_of(const SeenSession& seen, const MemoryQueue& queue,
                        const std::map<int32_t, std::string_view>& awaited_locks) {
  if (!seen.shows_details) return {};
  if (!seen.status.is_active) return {"Client", "ClientRead"};
  if (awaited_locks.contains(seen.process_id)) return {"Lock", awaited_locks.at(seen.process_id)};
  if (queue.is_waiting(seen.process_id)) return {"IPC", "MemoryQueue"};
  return {};
}

void fill_activity(const FunctionContext& context, RowCollector& rows) {
  Engine& engine = context.session->engine();
  const auto awaited_locks = awaited_lock_types(engine);
  for (const SeenSession& seen : seen_sessions(context)) {
    const ActivityStatus& status = seen.status;
    const bool shown = seen.shows_details;
    const auto time = [shown](int64_t at) { return cell_if(shown && at != 0, at); };
    const std::string_view query = !shown         ? "<insufficient privilege>"
                                   : status.query ? std::string_view(*status.query)
                                                  : "";
    const WaitEvent wait = wait_event_of(seen, engine.memory_queue(), awaited_locks);
    const RowCell none;
    rows.add({status.database,
              name_cell(context, status.database),
              seen.process_id,
              none,
              status.user,
              name_cell(context, status.user),
              status.application_name,
              cell_if(shown, address_value(status.client.host)),
              none,
              cell_if(shown, status.client.port),
              time(status.session_start),
              time(status.transaction_start),
              time(status.query_start),
              time(status.state_change),
              wait.type,
              wait.name,
              cell_if(shown, state_name(status)),
              none,
              none,
              none,
              query,
              cell_if(shown, "client backend")});
  }
}

void fill_ssl(const FunctionContext& context, RowCollector& rows) {
  for (const SeenSession& seen : seen_sessions(context)) {
    const TlsDetails& tls = seen.status.tls;
    const bool shown = seen.shows_details && !tls.version.empty();
    const RowCell none;
    rows.add({seen.process_id, cell_if(seen.shows_details, shown), cell_if(shown, tls.version),
              cell_if(shown, tls.cipher), cell_if(shown, tls.bits), none, none, none});
  }
}

void fill_copy_progress(const FunctionContext& context, RowCollector& rows) {
  for (const SeenSession& seen : seen_sessions(context)) {
    if (!seen.status.copy || !seen.shows_details) continue;
    const CopyProgress& copy = *seen.status.copy;
    rows.add({seen.process_id, seen.status.database, name_cell(context, seen.status.database),
              copy.table, copy.is_from ? "COPY FROM" : "COPY TO", copy.is_file ? "FILE" : "PIPE",
              copy.bytes.load(), copy.total_bytes.load(), copy.rows.load(), 0,
              copy.skipped_rows.load()});
  }
}

// Integers are shown as bare counts of their unit.
std::string plain_setting(const SettingDefinition& setting, std::string_view text) {
  if (setting.kind != SettingKind::Integer) return std::string(text);
  return std::to_string(parse_quantity(text, setting.unit).value_or(0));
}

RowCell choices_cell(const SettingDefinition& setting) {
  std::vector<Value> choices;
  for (const std::string_view choice : setting.choice_list()) {
    choices.push_back(Value::text(std::string(choice)));
  }
  return cell_if(!choices.empty(), array_value(Type(TypeId::Text).array_of(), choices));
}

void fill_settings(const FunctionContext& context, RowCollector& rows) {
  constexpr std::string_view kinds[] = {"bool", "integer", "enum", "string", "real"};
  constexpr std::string_view contexts[] = {"internal", "postmaster", "user", "user", "user"};
  const SessionValuesPtr values = context.session->settings().current();
  const SessionValues& initial = context.session->settings().initial();
  for (const SettingDefinition& setting : all_settings()) {
    if (setting.scope == SettingScope::Identity) continue;
    const std::string_view text = require_setting_text(*values, setting.name);
    const std::string_view reset_text = require_setting_text(initial, setting.name);
    const bool is_integer = setting.kind == SettingKind::Integer;
    const RowCell none;
    rows.add({setting.name, plain_setting(setting, text),
              cell_if(setting.unit != SettingUnit::None, unit_name(setting.unit)), "AsofDB",
              setting.description, none, contexts[static_cast<size_t>(setting.scope)],
              kinds[static_cast<size_t>(setting.kind)],
              text != reset_text             ? "session"
              : text != setting.default_text ? "override"
                                             : "default",
              cell_if(is_integer, std::to_string(setting.min)),
              cell_if(is_integer, std::to_string(setting.max)), choices_cell(setting),
              plain_setting(setting, setting.default_text), plain_setting(setting, reset_text),
              none, none, false});
  }
}

void fill_prepared_statements(const FunctionContext& context, RowCollector& rows) {
  for (const auto& [name, prepared] : context.session->statements().copy()) {
    if (name.empty()) continue;
    std::vector<Value> types;
    for (const Type type : prepared->description.parameter_types) {
      types.push_back(Value::of_integer(TypeId::RegType, type.oid()));
    }
    const PlanCache& plans = *prepared->plan_cache;
    rows.add({name, *prepared->sql, prepared->prepare_time,
              array_value(Type(TypeId::RegType).array_of(), types), prepared->is_from_sql,
              plans.generic_plans(), plans.custom_plans()});
  }
}

void fill_cursors(const FunctionContext& context, RowCollector& rows) {
  for (const auto& [name, portal] : context.session->portals().named().copy()) {
    if (name.empty()) continue;
    rows.add({name, *portal->source->sql, portal->is_held, portal->is_binary, false,
              portal->creation_time});
  }
}

void fill_blocks(const FunctionContext& context, RowCollector& rows) {
  const CatalogContext& names = *context.catalog;
  for (const RelationPtr& relation : names.catalog().relations(names.database())) {
    const auto* table = relation->as<TableDefinition>();
    if (!table || !may_see_whole_table(names.catalog(), names.role(), *table)) continue;
    const RowCell schema = name_cell(context, table->parent);
    for (const BlockColumnReport& stored : names.block_columns(*table)) {
      rows.add({schema, table->name, stored.block, stored.rows, stored.deleted_rows,
                table->columns[stored.column].name, stored.encoding, stored.bytes, stored.file});
    }
  }
}

struct SessionViewShape {
  std::string_view name;
  void (*fill)(const FunctionContext& context, RowCollector& rows);
  std::string_view columns;  // "name type, ...", with the types' names as in pg_type
};

constexpr SessionViewShape session_views[] = {
    {"pg_stat_activity", fill_activity,
     "datid oid, datname name, pid int4, leader_pid int4, usesysid oid, usename name, "
     "application_name text, client_addr inet, client_hostname text, client_port int4, "
     "backend_start timestamptz, xact_start timestamptz, query_start timestamptz, "
     "state_change timestamptz, wait_event_type text, wait_event text, state text, "
     "backend_xid xid, backend_xmin xid, query_id int8, query text, backend_type text"},
    {"pg_stat_ssl", fill_ssl,
     "pid int4, ssl bool, version text, cipher text, bits int4, client_dn text, "
     "client_serial numeric, issuer_dn text"},
    {"pg_stat_progress_copy", fill_copy_progress,
     "pid int4, datid oid, datname name, relid oid, command text, type text, "
     "bytes_processed int8, bytes_total int8, tuples_processed int8, tuples_excluded int8, "
     "tuples_skipped int8"},
    {"pg_settings", fill_settings,
     "name text, setting text, unit text, category text, short_desc text, extra_desc text, "
     "context text, vartype text, source text, min_val text, max_val text, enumvals _text, "
     "boot_val text, reset_val text, sourcefile text, sourceline int4, pending_restart bool"},
    {"pg_prepared_statements", fill_prepared_statements,
     "name text, statement text, prepare_time timestamptz, parameter_types _regtype, "
     "from_sql bool, generic_plans int8, custom_plans int8"},
    {"pg_cursors", fill_cursors,
     "name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool, "
     "creation_time timestamptz"},
    {"asofdb_blocks", fill_blocks,
     "schema_name name, table_name name, block int8, row_count int4, deleted_rows int4, "
     "column_name name, encoding text, bytes int8, file int8"},
};

}  // namespace

void add_system_views(VirtualTableRegistry& registry) {
  Oid oid = first_session_view_oid;
  for (const SessionViewShape& shape : session_views) {
    add_system_table(registry, {oid++, shape.name, shape.columns, shape.fill});
  }
}

}  // namespace asofdb
