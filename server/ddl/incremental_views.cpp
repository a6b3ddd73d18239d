#include "server/ddl/incremental_views.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "catalog/schema/time_declaration.h"
#include "catalog/schema/view_history.h"
#include "catalog/system_functions/catalog_names.h"
#include "common/types/datetime/arithmetic.h"
#include "executor/views/view_refresher.h"
#include "functions/expr/evaluator.h"
#include "planner/binder/incremental_views.h"
#include "server/ddl/hypertable_options.h"
#include "server/ddl/storage_hints.h"
#include "server/settings/setting_definition.h"

namespace asofdb {
namespace {

// Those that can change a result: see settings_of_view.
constexpr std::array<std::string_view, 5> recorded_settings = {
    "timezone", "datestyle", "intervalstyle", "extra_float_digits", "bytea_output"};

// A dump of the schema alone has no REFRESH to end its restore.
constexpr int64_t longest_restore_micros = micros_per_day;

struct WrittenViewOptions {
  std::optional<bool> is_incremental;
  std::optional<std::string> retention;
  std::map<std::string, std::string> settings;
};

void note_option_without_effect(const Ddl& ddl, const pg::DefElem& option) {
  const std::string& name = option.defname();
  if (name != "materialized_only" && name != "create_group_indexes" && name != "finalized" &&
      name != "chunk_interval" && name != "chunk_time_interval" && !name.starts_with("segment")) {
    return note_ignored_hypertable_option(ddl, option);
  }
  ddl.notice(fmt::format("storage parameter \"{}.{}\" has no effect", option.defnamespace(), name));
}

WrittenViewOptions read_view_options(const Ddl& ddl, const NodeList& options) {
  WrittenViewOptions written;
  std::set<std::string> seen;
  for (const pg::Node& node : options) {
    const pg::DefElem& option = node.def_elem();
    const bool is_timescale = is_hypertable_option(option);
    const std::string name = option.defnamespace().empty() ? option.defname() : "";
    if (!name.empty() && !seen.insert(name).second) {
      throw SqlError(SqlState::InvalidParameterValue, "parameter \"{}\" specified more than once",
                     name);
    }
    if (name == "incremental" || (is_timescale && option.defname() == "continuous")) {
      written.is_incremental = option_truth(option);
    } else if (name == "retention") {
      written.retention = option_text(option);
    } else if (std::ranges::count(recorded_settings, name) > 0) {
      written.settings[name] = option_text(option);
    } else if (is_timescale) {
      note_option_without_effect(ddl, option);
    } else {
      check_storage_option(option);
    }
  }
  return written;
}

void require_no_incremental_options(const WrittenViewOptions& written) {
  if (!written.retention && written.settings.empty()) return;
  throw SqlError(SqlState::InvalidParameterValue, "parameter \"{}\" needs an incremental view",
                 written.retention ? "retention" : written.settings.begin()->first)
      .with_hint("Create the view WITH (incremental).");
}

template <typename Edit>
void edit_incremental_options(const Ddl& ddl, Oid oid, Edit edit) {
  const auto view = ddl.copy_of<TableDefinition>(oid);
  edit(*view->materialized->incremental);
  ddl.put(view);
}

Task<TablePtr> lock_incremental_view(Ddl& ddl, Oid oid) {
  ObjectPtr view = is_in_other_database(ddl.names(), oid) ? nullptr : ddl.catalog().find(oid);
  if (view) {
    require_incremental_view(*view);
    view = co_await ddl.lock_owned(view);
  }
  if (!view) throw SqlError(SqlState::UndefinedTable, "relation with OID {} does not exist", oid);
  co_return object_cast<TableDefinition>(view);
}

bool has_only_plain_columns(const TableDefinition& table) {
  return !table.materialized && !table.is_temporary && !table.time && table.indexes.empty() &&
         !table.row_security.is_enabled && table.checks.empty() && table.foreign_keys.empty();
}

}  // namespace

std::optional<IncrementalOptions> incremental_options_in(const Ddl& ddl,
                                                         const pg::IntoClause& into) {
  require_default_tablespace(into.table_space_name());
  const WrittenViewOptions written = read_view_options(ddl, into.options());
  if (!written.is_incremental.value_or(false)) {
    require_no_incremental_options(written);
    return std::nullopt;
  }
  SessionValues values;
  values.texts = ddl.host().settings().texts;
  values.date_order = ddl.host().settings().date_order;
  for (const auto& [name, text] : written.settings) assign_setting(values, name, text);
  IncrementalOptions options{.retention = written.retention};
  for (const std::string_view name : recorded_settings) {
    options.settings.emplace(name, require_setting_text(values, name));
  }
  // WITH NO DATA and every setting spelled out is how a dump creates the view: a restore has begun.
  if (into.skip_data() && written.settings.size() == recorded_settings.size()) {
    options.restoring_until =
        ddl.host().bind_context().function_context.clock->time_of_day() + longest_restore_micros;
  }
  return options;
}

void check_incremental_view(Ddl& ddl, const TablePtr& view) {
  const BoundView bound = bind_incremental_view(view, ddl.host().bind_context());
  if (view->columns.size() == max_table_columns) {
    throw SqlError(SqlState::TooManyColumns, "incremental views can have at most {} columns",
                   max_table_columns - 1);
  }
  if (const auto& retention = view->materialized->incremental->retention) {
    parse_retention(*retention, bound.view->time_type());
  }
}

void change_materialized_view_options(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const NodeList& options = command.def().list().items();
  const bool resets = command.subtype() == pg::AT_ResetRelOptions;
  if (resets && std::ranges::any_of(
                    options, [](const pg::Node& node) { return node.def_elem().has_arg(); })) {
    throw SqlError(SqlState::SyntaxError, "RESET must not include values for parameters");
  }
  WrittenViewOptions written = read_view_options(ddl, options);
  const bool is_incremental = ddl.table(oid)->is_incremental_view();
  if (!is_incremental) require_no_incremental_options(written);
  if (written.is_incremental && (*written.is_incremental && !resets) != is_incremental) {
    throw unsupported("changing whether a materialized view is incremental")
        .with_hint("Create another view.");
  }
  if (!written.settings.empty()) {
    throw unsupported("changing the settings of an incremental view")
        .with_detail("Its history was computed with the old ones.");
  }
  if (written.retention)
    set_view_retention(ddl, oid, resets ? std::nullopt : std::move(written.retention));
}

void set_view_retention(Ddl& ddl, Oid view, std::optional<std::string> retention) {
  edit_incremental_options(
      ddl, view, [&](IncrementalOptions& options) { options.retention = std::move(retention); });
  check_incremental_view(ddl, ddl.table(view));
}

Task<uint64_t> refresh_incremental_view(Ddl& ddl, Oid view) {
  if (ddl.table(view)->materialized->incremental->restoring_until) {
    edit_incremental_options(ddl, view,
                             [](IncrementalOptions& options) { options.restoring_until.reset(); });
  }
  ViewRefresher refresher = ddl.host().view_refresher();
  co_await refresher.restore_history(view);
  co_return co_await refresher.refresh(view, RefreshScope::Everything);
}

Task<void> make_history_table_of(Ddl& ddl, Oid oid, std::string view_name) {
  const Oid named = CatalogNames(ddl.names(), ddl.host().bind_context().functions)
                        .oid_of(TypeId::RegClass, view_name);
  const TablePtr view = co_await lock_incremental_view(ddl, named);
  if (const TablePtr other = history_table_of(ddl.catalog(), view->oid)) {
    throw SqlError(SqlState::DuplicateObject,
                   "materialized view \"{}\" already has history table \"{}\"", view->name,
                   other->name);
  }
  const Type time = bind_incremental_view(view, ddl.host().bind_context()).view->time_type();
  const auto table = ddl.copy_of<TableDefinition>(oid);
  if (!has_only_plain_columns(*table) ||
      !std::ranges::equal(table->columns, history_columns(*view, time), {}, &ColumnDefinition::type,
                          &ColumnDefinition::type)) {
    throw SqlError(SqlState::InvalidTableDefinition,
                   "table \"{}\" cannot hold the history of materialized view \"{}\"", table->name,
                   view->name)
        .with_detail(
            fmt::format("It must have the view's columns, then one of type {}, and nothing else.",
                        time.sql_name()));
  }
  table->history_of = view->oid;
  ddl.put(table);
}

void refuse_for_history_table(const RelationDefinition& relation, std::string_view action) {
  const auto* table = relation.as<TableDefinition>();
  if (!table || table->history_of == 0) return;
  throw SqlError(SqlState::WrongObjectType, "cannot {} history table \"{}\"", action, table->name);
}

// The call's time window is ignored: every span that has changed is refreshed.
Task<void> call_refresh_continuous_aggregate(Ddl& ddl, const pg::FuncCall& call) {
  ddl.transaction().require_writable("refresh_continuous_aggregate");
  const pg::Node* argument = nullptr;
  for (const pg::Node& node : call.args()) {
    if (node.named_arg_expr().name() == "continuous_aggregate")
      argument = &node.named_arg_expr().arg();
  }
  if (call.args_size() > 0 && !call.args(0).has_named_arg_expr()) argument = &call.args(0);
  const BindContext context = ddl.host().bind_context();
  const Value oid =
      argument ? evaluate_constant(
                     bind_standalone_expression(ddl.part(*argument), TypeId::RegClass, context),
                     context.function_context)
               : Value();
  if (oid.is_null()) {
    throw SqlError(SqlState::NullValueNotAllowed, "refresh_continuous_aggregate needs a view");
  }
  const TablePtr view = co_await lock_incremental_view(ddl, oid.as<Oid>());
  ViewRefresher refresher = ddl.host().view_refresher();
  co_await refresher.refresh(view->oid, RefreshScope::Changes);
}

void require_incremental_view(const CatalogObject& relation) {
  const auto* view = relation.as<TableDefinition>();
  if (view && view->is_incremental_view()) return;
  throw SqlError(SqlState::WrongObjectType, "\"{}\" is not an incremental view", relation.name);
}

}  // namespace asofdb
