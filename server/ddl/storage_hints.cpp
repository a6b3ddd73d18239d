#include "server/ddl/storage_hints.h"

#include <algorithm>

#include "common/types/ascii.h"

namespace asofdb {
namespace {

constexpr std::string_view ignored_storage_parameters[] = {
    "autosummarize",        "buffering",
    "deduplicate_items",    "fastupdate",
    "fillfactor",           "gin_pending_list_limit",
    "pages_per_range",      "log_autovacuum_min_duration",
    "parallel_workers",     "toast_tuple_target",
    "user_catalog_table",   "vacuum_cleanup_index_scale_factor",
    "vacuum_index_cleanup", "vacuum_truncate"};

void check_statistics_target(const pg::AlterTableCmd& command) {
  if (const int target = command.def().integer().ival(); target < -1) {
    throw SqlError(SqlState::InvalidParameterValue, "statistics target {} is too low", target);
  }
}

void check_storage_strategy(const std::string& written) {
  constexpr std::string_view strategies[] = {"plain", "external", "extended", "main"};
  if (std::ranges::count(strategies, ascii::lowered(written)) > 0) return;
  throw SqlError(SqlState::InvalidParameterValue, "invalid storage type \"{}\"", written);
}

void check_column_options(const NodeList& options) {
  for (const pg::Node& node : options) {
    const std::string& name = node.def_elem().defname();
    if (name == "n_distinct" || name == "n_distinct_inherited") continue;
    throw SqlError(SqlState::InvalidParameterValue, "unrecognized parameter \"{}\"", name);
  }
}

void require_index_of(const Ddl& ddl, const RelationDefinition& relation, const std::string& name) {
  const std::optional<FoundIndex> found = ddl.catalog().find_index(relation.parent, name);
  if (found && found->table->oid == relation.oid) return;
  throw SqlError(SqlState::UndefinedObject, "index \"{}\" for table \"{}\" does not exist", name,
                 relation.name);
}

// PostgreSQL's own are named for a type, and perhaps a variant, as int4_minmax_multi_ops is.
bool is_built_in_operator_class(std::string_view name) {
  constexpr std::string_view endings[] = {"_ops",        "_pattern_ops",      "_path_ops",
                                          "_minmax_ops", "_minmax_multi_ops", "_inclusion_ops",
                                          "_bloom_ops"};
  return std::ranges::any_of(endings, [&](std::string_view ending) {
    if (!name.ends_with(ending)) return false;
    const std::string_view type = name.substr(0, name.size() - ending.size());
    return type == "array" || Type::from_name(type).has_value();
  });
}

}  // namespace

void check_storage_option(const pg::DefElem& option) {
  const std::string& name = option.defname();
  if (std::ranges::count(ignored_storage_parameters, name) > 0) return;
  if (name.starts_with("autovacuum_") || (name == "oids" && !option_truth(option))) return;
  throw unsupported(fmt::format("storage parameter \"{}\"", name));
}

void require_default_tablespace(const std::string& tablespace) {
  if (tablespace.empty() || tablespace == "pg_default") return;
  throw SqlError(SqlState::UndefinedObject, "tablespace \"{}\" does not exist", tablespace);
}

void check_storage_options(const NodeList& options, const std::string& tablespace) {
  require_default_tablespace(tablespace);
  for (const pg::Node& node : options) check_storage_option(node.def_elem());
}

void check_compression_method(const std::string& method) {
  if (method.empty() || method == "default" || method == "pglz" || method == "lz4") return;
  throw SqlError(SqlState::InvalidParameterValue, "invalid compression method \"{}\"", method);
}

void check_access_method(const std::string& method) {
  if (method.empty() || method == "heap") return;
  throw SqlError(SqlState::UndefinedObject, "access method \"{}\" does not exist", method);
}

bool is_storage_hint(const pg::AlterTableCmd& command) {
  constexpr pg::AlterTableType hints[] = {
      pg::AT_SetStatistics,  pg::AT_SetOptions,      pg::AT_ResetOptions,  pg::AT_SetStorage,
      pg::AT_SetCompression, pg::AT_ReplicaIdentity, pg::AT_ClusterOn,     pg::AT_DropCluster,
      pg::AT_SetLogged,      pg::AT_SetUnLogged,     pg::AT_SetTableSpace, pg::AT_SetAccessMethod,
      pg::AT_DropOids};
  return std::ranges::count(hints, command.subtype()) > 0;
}

void check_storage_hint(const Ddl& ddl, const RelationDefinition& relation,
                        const pg::AlterTableCmd& command) {
  const std::string& name = command.name();
  switch (command.subtype()) {
    case pg::AT_SetStatistics: check_statistics_target(command); break;
    case pg::AT_SetOptions: check_column_options(command.def().list().items()); break;
    case pg::AT_ResetOptions: break;
    case pg::AT_SetStorage: check_storage_strategy(string_of(command.def())); break;
    case pg::AT_SetCompression: check_compression_method(string_of(command.def())); break;
    case pg::AT_SetTableSpace: return require_default_tablespace(name);
    case pg::AT_SetAccessMethod: return check_access_method(name);
    case pg::AT_ClusterOn: return require_index_of(ddl, relation, name);
    case pg::AT_ReplicaIdentity:
      if (const std::string& index = command.def().replica_identity_stmt().name(); !index.empty()) {
        require_index_of(ddl, relation, index);
      }
      return;
    default: return;
  }
  column_position(relation, name);
}

Task<void> alter_index(Ddl& ddl, const pg::AlterTableStmt& statement) {
  const RelationName name = ddl.name_of(statement.relation());
  if (!co_await ddl.find_and_lock_index(name)) {
    if (ddl.names().find_relation(name)) {
      throw SqlError(SqlState::WrongObjectType, "\"{}\" is not an index", name.name);
    }
    co_return ddl.fail_or_skip(
        statement.missing_ok(),
        {SqlState::UndefinedTable, "relation \"{}\" does not exist", name.to_string()});
  }
  for (const pg::Node& node : statement.cmds()) {
    const pg::AlterTableCmd& command = node.alter_table_cmd();
    switch (command.subtype()) {
      case pg::AT_SetStatistics: check_statistics_target(command); break;
      case pg::AT_SetRelOptions: check_storage_options(command.def().list().items(), ""); break;
      case pg::AT_ResetRelOptions: break;
      case pg::AT_SetTableSpace: require_default_tablespace(command.name()); break;
      default: throw unsupported("this form of ALTER INDEX");
    }
  }
}

std::string operator_class_name(const NodeList& written) {
  if (written.empty()) return {};
  const std::string_view name = builtin_name(written);
  if (is_built_in_operator_class(name)) return std::string(name);
  throw SqlError(SqlState::UndefinedObject, "operator class \"{}\" does not exist",
                 dotted_name(written));
}

Task<void> create_statistics(Ddl& ddl, const pg::CreateStatsStmt& statement) {
  if (statement.relations_size() != 1 || !statement.relations(0).has_range_var()) {
    throw SqlError(SqlState::FeatureNotSupported,
                   "only a single relation is allowed in CREATE STATISTICS");
  }
  const RelationPtr relation =
      co_await ddl.lock_owned_relation(ddl.name_of(statement.relations(0).range_var()));
  for (const pg::Node& node : statement.exprs()) {
    if (!node.stats_elem().has_expr()) column_position(*relation, node.stats_elem().name());
  }
}

bool is_about_statistics(const pg::Node& statement) {
  constexpr pg::ObjectType statistics = pg::OBJECT_STATISTIC_EXT;
  return statement.has_alter_stats_stmt() || statement.drop_stmt().remove_type() == statistics ||
         statement.rename_stmt().rename_type() == statistics ||
         statement.alter_owner_stmt().object_type() == statistics ||
         statement.alter_object_schema_stmt().object_type() == statistics ||
         statement.comment_stmt().objtype() == statistics;
}

}  // namespace asofdb
