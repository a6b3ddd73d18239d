#include "server/ddl/time_column.h"

#include <algorithm>
#include <map>

#include "catalog/schema/time_declaration.h"
#include "planner/binder/binder.h"
#include "server/ddl/existing_rows.h"
#include "server/ddl/hypertable_options.h"
#include "server/ddl/incremental_views.h"
#include "server/ddl/partition_bounds.h"
#include "server/ddl/storage_hints.h"
#include "server/ddl/table_parts.h"
#include "storage/merge/expiry.h"
#include "storage/table/partitions.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

bool is_time_parameter(const pg::DefElem& option) {
  const std::string& name = option.defname();
  return option.defnamespace().empty() &&
         (name == "time_column" || name == "partition_interval" || name == "retention");
}

// By name. Every other option but TimescaleDB's is checked, and has no effect.
std::map<std::string, std::string> time_parameters_in(const NodeList& options) {
  std::map<std::string, std::string> parameters;
  for (const pg::Node& node : options) {
    const pg::DefElem& option = node.def_elem();
    if (!is_time_parameter(option)) {
      if (!is_hypertable_option(option)) check_storage_option(option);
      continue;
    }
    if (!parameters.emplace(option.defname(), option_text(option)).second) {
      throw SqlError(SqlState::InvalidParameterValue, "parameter \"{}\" specified more than once",
                     option.defname());
    }
  }
  return parameters;
}

SqlError referenced_and_expiring(const TableDefinition& table) {
  return SqlError(SqlState::FeatureNotSupported,
                  "table \"{}\" cannot both have a retention and be referenced by a foreign key",
                  table.name)
      .with_detail("Retention reads no rows, so it cannot see which of them are referenced.");
}

void require_unreferenced(const Catalog& catalog, const TableDefinition& table) {
  const auto require_no_key_in = [&](const TableDefinition& other) {
    const auto key =
        std::ranges::find(other.foreign_keys, table.oid, &ForeignKey::referenced_table);
    if (key == other.foreign_keys.end()) return;
    throw referenced_and_expiring(table).with_hint(
        fmt::format("Drop constraint \"{}\" of table \"{}\" first.", key->name, other.name));
  };
  require_no_key_in(table);
  for (const ObjectPtr& object : catalog.dependents(table.oid)) {
    if (const auto* other = object->as<TableDefinition>()) require_no_key_in(*other);
  }
}

Task<void> set_time_parameters(Ddl& ddl, Oid oid, std::map<std::string, std::string> parameters) {
  if (parameters.empty()) co_return;
  const TablePtr table = ddl.table(oid);
  if (!table->time && !parameters.contains("time_column")) {
    throw SqlError(SqlState::InvalidParameterValue, "parameter \"{}\" needs a time column",
                   parameters.begin()->first)
        .with_hint("Set time_column too.");
  }
  TimeDeclaration time = table->time.value_or(TimeDeclaration());
  for (const auto& [name, text] : parameters) {
    if (name == "time_column") time.column = table->columns[column_position(*table, text)].number;
    if (name == "partition_interval") time.partition_interval = text;
    if (name == "retention") time.retention = text;
  }
  co_await declare_time(ddl, oid, std::move(time));
}

}  // namespace

Task<void> set_table_options(Ddl& ddl, Oid oid, const NodeList& options) {
  if (options.size() == 1 && options[0].def_elem().defname() == "history_of") {
    co_return co_await make_history_table_of(ddl, oid, option_text(options[0].def_elem()));
  }
  std::map<std::string, std::string> parameters = time_parameters_in(options);
  // Either spelling may name the time column on which the other relies.
  const bool names_column = parameters.contains("time_column");
  if (names_column) co_await set_time_parameters(ddl, oid, parameters);
  co_await set_hypertable_options(ddl, oid, options);
  if (!names_column) co_await set_time_parameters(ddl, oid, std::move(parameters));
}

Task<void> reset_table_options(Ddl& ddl, Oid oid, const NodeList& options) {
  for (const pg::Node& node : options) {
    if (is_hypertable_option(node.def_elem())) {
      throw unsupported("RESET of TimescaleDB's storage parameters")
          .with_hint("Reset time_column or partition_interval.");
    }
    if (!node.def_elem().has_arg()) continue;
    throw SqlError(SqlState::SyntaxError, "RESET must not include values for parameters");
  }
  const std::map<std::string, std::string> parameters = time_parameters_in(options);
  std::optional<TimeDeclaration> time = ddl.table(oid)->time;
  if (!time || parameters.empty()) co_return;
  if (parameters.contains("partition_interval")) time->partition_interval.reset();
  if (parameters.contains("retention")) time->retention.reset();
  if (parameters.contains("time_column")) time.reset();
  co_await declare_time(ddl, oid, std::move(time));
}

Task<void> declare_time(Ddl& ddl, Oid oid, std::optional<TimeDeclaration> time) {
  auto table = ddl.copy_of<TableDefinition>(oid);
  refuse_for_history_table(*table, "partition");
  if (time && (table->is_partitioned() || table->partition_of)) throw time_column_in_partitions();
  const bool is_reordered = table->time && (!time || time->column != table->time->column);
  table->time = time;
  if (time) {
    partitioning_of(*table);
    for (const IndexDefinition& index : table->indexes) require_time_in_key(*table, index);
    if (time->retention) require_unreferenced(ddl.catalog(), *table);
    co_await set_not_null(ddl, oid, table->columns[table->position_of(time->column)].name);
    table = ddl.copy_of<TableDefinition>(oid);
    table->time = time;
  }
  if (!is_reordered) co_return ddl.put(table);
  ExistingRows old_rows(ddl, ddl.table(oid));
  give_empty_storage(ddl, *table);
  ddl.put(table);
  co_await rewrite_table(ddl, std::move(old_rows), {});
}

Task<void> report_rows_due(Ddl& ddl, Oid oid, bool is_new) {
  const TablePtr table = ddl.table(oid);
  if (!table->time || !table->time->retention) co_return;
  const std::shared_ptr<const TableSnapshot> rows = ddl.transaction().rows(*table);
  const std::span<const TableVersion> versions = co_await rows->versions();
  const Partitions partitions(versions.front());
  const int64_t now = ddl.host().bind_context().function_context.clock->time_of_day();
  const uint64_t due =
      (co_await Expiry::find(versions, partitions.column(), partitions.retained_from(now)))
          .row_count();
  if (is_new && due == 0) co_return;
  ddl.notice(fmt::format("{} {} of table \"{}\" {} due to be dropped by its retention of {}", due,
                         due == 1 ? "row" : "rows", table->name, due == 1 ? "is" : "are",
                         *table->time->retention));
}

void require_time_in_key(const TableDefinition& table, const IndexDefinition& index) {
  if (!table.time || !index.is_unique) return;
  if (std::ranges::count(index.keys, table.time->column, &IndexKey::column) > 0) return;
  const std::string& column = table.columns[table.position_of(table.time->column)].name;
  throw SqlError(SqlState::FeatureNotSupported,
                 "unique key \"{}\" of table \"{}\" must include its time column \"{}\"",
                 index.name, table.name, column);
}

void require_no_retention(const TableDefinition& referenced) {
  if (!referenced.time || !referenced.time->retention) return;
  throw referenced_and_expiring(referenced).with_hint("RESET its retention first.");
}

void refuse_for_time_column(const TableDefinition& table, AttributeNumber column,
                            std::string_view action) {
  if (!table.time || table.time->column != column) return;
  throw SqlError(SqlState::InvalidTableDefinition, "cannot {} time column \"{}\" of table \"{}\"",
                 action, table.columns[table.position_of(column)].name, table.name)
      .with_hint("Use ALTER TABLE ... RESET (time_column) first.");
}

}  // namespace asofdb
