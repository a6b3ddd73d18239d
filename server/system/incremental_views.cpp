#include "server/system/incremental_views.h"

#include <string>
#include <vector>

#include "catalog/access/privileges.h"
#include "catalog/schema/view_history.h"
#include "catalog/system/system_table.h"
#include "common/types/text_form.h"
#include "server/engine/engine.h"
#include "server/session/session_context.h"

namespace asofdb {
namespace {

constexpr Oid first_incremental_list_oid = 15820;

std::vector<ViewStatus> view_statuses(const FunctionContext& context) {
  std::vector<ViewStatus> all =
      context.session->engine().views().statuses(context.catalog->database());
  std::erase_if(all, [&](const ViewStatus& status) {
    return !context.catalog->catalog().find(status.view->oid);
  });
  return all;
}

// Views differ in the type of their times, so these are text.
RowCell spans_cell(const ViewStatus::Spans& times, bool has_null, const Settings& settings) {
  const auto text_of = [&](const Value& time) {
    return time.is_null() ? "" : print_value(time, settings);
  };
  std::vector<std::string> spans;
  spans.reserve(times.size() + 1);
  for (const auto& [first, end] : times) {
    spans.push_back(fmt::format("[{},{})", text_of(first), text_of(end)));
  }
  if (has_null) spans.emplace_back("no time");
  return array_cell_of(Type(TypeId::Text).array_of(), spans);
}

void fill_incremental_views(const FunctionContext& context, SystemRows& rows) {
  const Catalog& catalog = context.catalog->catalog();
  for (const ViewStatus& status : view_statuses(context)) {
    const auto view = catalog.find(status.view->oid);
    if (!has_privilege(catalog, context.catalog->role(), *view, Privilege::Select)) continue;
    rows.add_named({{"schema_name", catalog.find(view->parent)->name},
                    {"view_name", view->name},
                    {"stored_commit", status.commit},
                    {"awaits_restore", status.awaits_restore}});
    if (status.source) {
      rows.set("time_column", status.view->columns[status.time_position].name);
      rows.set("changed_spans",
               spans_cell(status.changed_spans, status.has_changed_null_time, context.settings));
      rows.set("kept_spans", spans_cell(status.kept_spans, false, context.settings));
    }
    if (!status.horizon.is_null())
      rows.set("horizon", print_value(status.horizon, context.settings));
    if (const TablePtr history = history_table_of(catalog, view->oid)) {
      rows.set("history_table", history->name);
    }
    // An error may quote a value of a row that the view does not show.
    if (status.last_failure && has_rights_of(catalog, context.catalog->role(), view->owner)) {
      const SqlError& error = status.last_failure->error;
      rows.set("last_failure", error.detail().empty()
                                   ? error.message()
                                   : fmt::format("{}. {}", error.message(), error.detail()));
      rows.set("last_failure_time",
               Value::of_integer(TypeId::TimestampTz, status.last_failure->time));
    }
  }
}

void fill_continuous_aggregates(const FunctionContext& context, SystemRows& rows) {
  const Catalog& catalog = context.catalog->catalog();
  for (const ViewStatus& status : view_statuses(context)) {
    const auto view = catalog.find<TableDefinition>(status.view->oid);
    rows.add_named({{"view_schema", catalog.find(view->parent)->name},
                    {"view_name", view->name},
                    {"view_owner", catalog.find(view->owner)->name},
                    {"compression_enabled", true},
                    {"view_definition", view->materialized->sql}});
    if (const ObjectPtr source = status.source ? catalog.find(status.source->oid) : nullptr) {
      rows.set("hypertable_schema", catalog.find(source->parent)->name);
      rows.set("hypertable_name", source->name);
    }
  }
}

}  // namespace

void add_incremental_view_lists(VirtualTableRegistry& registry) {
  add_system_table(
      registry,
      {first_incremental_list_oid, "asofdb_incremental_views",
       "schema_name name, view_name name, time_column text, stored_commit int8, horizon text, "
       "kept_spans _text, changed_spans _text, history_table text, awaits_restore bool, "
       "last_failure text, "
       "last_failure_time timestamptz",
       fill_incremental_views});
  add_system_table(registry,
                   {first_incremental_list_oid + 1, "timescaledb_continuous_aggregates",
                    "hypertable_schema name, hypertable_name name, view_schema name, view_name "
                    "name, view_owner name, "
                    "materialized_only bool, compression_enabled bool, view_definition text",
                    fill_continuous_aggregates});
}

}  // namespace asofdb
