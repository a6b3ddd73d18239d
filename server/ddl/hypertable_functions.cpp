#include "server/ddl/hypertable_functions.h"

#include <algorithm>

#include "catalog/access/row_security.h"
#include "common/types/nested/record.h"
#include "common/types/text_form.h"
#include "server/ddl/chunks.h"
#include "server/ddl/hypertable_options.h"
#include "server/ddl/incremental_views.h"
#include "server/ddl/time_column.h"
#include "storage/table/partition_list.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

RelationPtr relation_in(const CatalogContext& names, const HypertableCall& call) {
  const auto oid = static_cast<Oid>(call.required(call.function().signature.names[0]).as_integer());
  RelationPtr relation = names.catalog().find<RelationDefinition>(oid);
  if (relation && !is_in_other_database(names, oid)) return relation;
  throw SqlError(SqlState::UndefinedTable, "relation with OID {} does not exist", oid);
}

Task<TablePtr> lock_table_in(Ddl& ddl, const HypertableCall& call) {
  ddl.transaction().require_writable(fmt::format("{}()", call.function().name));
  co_await ddl.lock_owned(relation_in(ddl.names(), call));
  const RelationPtr relation = relation_in(ddl.names(), call);
  require_kind(*relation, ObjectKind::Table);
  co_return ddl.table(relation->oid);
}

Task<TablePtr> lock_hypertable_in(Ddl& ddl, const HypertableCall& call) {
  TablePtr table = co_await lock_table_in(ddl, call);
  require_hypertable(*table);
  co_return table;
}

// Or an incremental view, which is what TimescaleDB calls a continuous aggregate.
Task<TablePtr> lock_hypertable_or_view_in(Ddl& ddl, const HypertableCall& call) {
  const TablePtr view = object_cast<TableDefinition>(relation_in(ddl.names(), call));
  if (!view || !view->is_incremental_view()) co_return co_await lock_hypertable_in(ddl, call);
  ddl.transaction().require_writable(fmt::format("{}()", call.function().name));
  co_await ddl.lock_owned(view);
  co_return object_cast<TableDefinition>(relation_in(ddl.names(), call));
}

const std::optional<std::string>& retention_of(const TableDefinition& table) {
  return table.time ? table.time->retention : table.materialized->incremental->retention;
}

Task<void> set_retention(Ddl& ddl, TablePtr table, std::optional<std::string> retention) {
  if (!table->time) co_return set_view_retention(ddl, table->oid, std::move(retention));
  TimeDeclaration time = *table->time;
  time.retention = std::move(retention);
  co_await declare_time(ddl, table->oid, std::move(time));
}

void note_ignored_arguments(const Ddl& ddl, const HypertableCall& call,
                            std::initializer_list<std::string_view> parameters) {
  for (const std::string_view name : parameters) {
    if (!call[name].is_null()) ddl.notice(fmt::format("argument \"{}\" has no effect", name));
  }
}

// For those that would change which rows are dropped.
void refuse_arguments(const HypertableCall& call,
                      std::initializer_list<std::string_view> parameters) {
  for (const std::string_view name : parameters) {
    if (!call[name].is_null()) throw unsupported(fmt::format("argument \"{}\"", name));
  }
}

std::string argument_text(const Value& value) {
  return print_value(value, Settings());
}

Value hypertable_id(const TableDefinition& table) {
  return Value::int4(static_cast<int32_t>(table.oid));
}

HypertableRows void_result() {
  return {{parse_value("", TypeId::Void, Settings())}};
}

// Returns the table, and whether it had no time column before.
Task<std::pair<TablePtr, bool>> make_hypertable(Ddl& ddl, const HypertableCall& call,
                                                std::string column, Value interval) {
  const TablePtr table = co_await lock_table_in(ddl, call);
  if (table->time) {
    ddl.fail_or_skip(
        call["if_not_exists"].is_true(),
        {SqlState::DuplicateObject, "table \"{}\" is already a hypertable", table->name});
    co_return std::pair(table, false);
  }
  refuse_arguments(call, {"time_partitioning_func"});
  note_ignored_arguments(
      ddl, call,
      {"partitioning_column", "number_partitions", "associated_schema_name",
       "associated_table_prefix", "partitioning_func", "chunk_target_size", "chunk_sizing_func",
       "replication_factor", "create_default_indexes", "migrate_data"});
  const ColumnDefinition& time = table->columns[column_position(*table, column)];
  TimeDeclaration declaration{time.number};
  if (!interval.is_null()) {
    declaration.partition_interval = as_partition_interval(argument_text(interval), time.type);
  }
  co_await declare_time(ddl, table->oid, std::move(declaration));
  co_return std::pair(table, true);
}

Task<HypertableRows> create_hypertable_by_name(Ddl& ddl, const HypertableCall& call) {
  const auto [table, is_created] = co_await make_hypertable(
      ddl, call, call.required("time_column_name").bytes(), call["chunk_time_interval"]);
  co_return HypertableRows{{hypertable_id(*table),
                            Value::of_bytes(TypeId::Name, ddl.catalog().find(table->parent)->name),
                            Value::of_bytes(TypeId::Name, table->name),
                            Value::boolean(is_created)}};
}

Task<HypertableRows> create_hypertable_by_range(Ddl& ddl, const HypertableCall& call) {
  const std::vector<RecordField> range = read_record(call.required("dimension").bytes());
  if (range.size() != 2 || !range[0].value.type().is_text_like() || range[0].value.is_null()) {
    throw SqlError(SqlState::InvalidParameterValue, "the dimension must be by_range of a column");
  }
  const auto [table, is_created] =
      co_await make_hypertable(ddl, call, range[0].value.bytes(), range[1].value);
  co_return HypertableRows{{hypertable_id(*table), Value::boolean(is_created)}};
}

Task<HypertableRows> set_chunk_time_interval(Ddl& ddl, const HypertableCall& call) {
  const TablePtr table = co_await lock_hypertable_in(ddl, call);
  const ColumnDefinition& column = time_column_of(*table);
  if (const Value name = call["dimension_name"]; !name.is_null() && name.bytes() != column.name) {
    throw SqlError(SqlState::InvalidParameterValue, "\"{}\" is not the time column of table \"{}\"",
                   name.bytes(), table->name);
  }
  TimeDeclaration time = *table->time;
  time.partition_interval =
      as_partition_interval(argument_text(call.required("chunk_time_interval")), column.type);
  co_await declare_time(ddl, table->oid, std::move(time));
  co_return void_result();
}

Task<HypertableRows> add_retention_policy(Ddl& ddl, const HypertableCall& call) {
  const TablePtr table = co_await lock_hypertable_or_view_in(ddl, call);
  refuse_arguments(call, {"drop_created_before"});
  if (retention_of(*table)) {
    ddl.fail_or_skip(call["if_not_exists"].is_true(),
                     {SqlState::DuplicateObject, "table \"{}\" already has a retention of {}",
                      table->name, *retention_of(*table)});
    co_return HypertableRows{{Value::int4(-1)}};
  }
  const int64_t now = ddl.host().bind_context().function_context.clock->time_of_day();
  if (const Value start = call["initial_start"]; !start.is_null() && start.as<int64_t>() > now) {
    throw unsupported("an initial_start in the future")
        .with_detail("Retention begins at once, so rows would be dropped before that time.");
  }
  note_ignored_arguments(ddl, call, {"schedule_interval", "initial_start", "timezone"});
  co_await set_retention(ddl, table, argument_text(call.required("drop_after")));
  co_await report_rows_due(ddl, table->oid, false);
  co_return HypertableRows{{hypertable_id(*table)}};
}

Task<HypertableRows> remove_retention_policy(Ddl& ddl, const HypertableCall& call) {
  const TablePtr table = co_await lock_hypertable_or_view_in(ddl, call);
  if (retention_of(*table)) {
    co_await set_retention(ddl, table, std::nullopt);
  } else {
    ddl.fail_or_skip(call["if_exists"].is_true(),
                     {SqlState::UndefinedObject, "table \"{}\" has no retention", table->name});
  }
  co_return void_result();
}

Task<HypertableRows> change_compression_policy(Ddl& ddl, const HypertableCall& call) {
  const RelationPtr relation = relation_in(ddl.names(), call);
  const auto* table = relation->as<TableDefinition>();
  if (!table || !table->is_incremental_view()) require_hypertable(*relation);
  note_all_is_compressed(ddl, call.function().name);
  const bool gives_job = call.function().columns[0].type.is(TypeId::Int4);
  co_return HypertableRows{{gives_job ? hypertable_id(*table) : Value::boolean(true)}};
}

Task<HypertableRows> change_refresh_policy(Ddl& ddl, const HypertableCall& call) {
  const RelationPtr view = relation_in(ddl.names(), call);
  require_incremental_view(*view);
  ddl.notice(fmt::format("{} has no effect: every read of an incremental view is up to date",
                         call.function().name));
  if (call.function().columns[0].type.is(TypeId::Void)) co_return void_result();
  co_return HypertableRows{{hypertable_id(*view->as<TableDefinition>())}};
}

Task<std::vector<TimeBounds>> chosen_chunks(Ddl& ddl, TablePtr table, const HypertableCall& call) {
  const std::shared_ptr<const TableSnapshot> rows = ddl.transaction().rows(*table);
  const std::span<const TableVersion> versions = co_await rows->versions();
  std::vector<TimeBounds> all;
  co_await run_blocking(ddl.host().scheduler(), [&] { all = list_partitions(versions); });
  const BindContext context = ddl.host().bind_context();
  co_return chunks_chosen_by(call, std::move(all), *table, context.functions,
                             context.function_context);
}

HypertableRows names_of_chunks(const TableDefinition& table, std::span<const TimeBounds> chunks) {
  HypertableRows rows;
  for (const TimeBounds chunk : chunks) rows.push_back({Value::text(chunk_name(table, chunk))});
  return rows;
}

Task<HypertableRows> show_chunks(Ddl& ddl, const HypertableCall& call) {
  const TablePtr table = table_to_show(ddl.names(), call);
  co_return names_of_chunks(*table, co_await chosen_chunks(ddl, table, call));
}

Task<HypertableRows> drop_chunks(Ddl& ddl, const HypertableCall& call) {
  const TablePtr table = co_await lock_hypertable_in(ddl, call);
  const std::vector<TimeBounds> chunks = co_await chosen_chunks(ddl, table, call);
  const bool drops_oldest = call["newer_than"].is_null();
  if (drops_oldest) call.required("older_than");
  co_await (drops_oldest ? expire_chunks(ddl, table, chunks) : delete_chunks(ddl, table, chunks));
  co_return names_of_chunks(*table, chunks);
}

using NamedParameters = std::vector<std::pair<std::string, ParamType>>;

// Those after the first `required` are NULL unless given.
Signature signature_with(const NamedParameters& parameters, size_t required, TypeId result) {
  Signature signature{.result = result};
  for (const auto& [name, type] : parameters) {
    if (signature.params.size() >= required) {
      signature.defaults.push_back(Value::null(type.is_polymorphic() ? TypeId::Text : type.type));
    }
    signature.names.push_back(name);
    signature.params.push_back(type);
  }
  return signature;
}

// The parameters are in the order of TimescaleDB's documentation.
std::vector<HypertableFunction> make_hypertable_functions() {
  using enum TypeId;
  constexpr Pseudo any = Pseudo::Any;
  std::vector<HypertableFunction> all = {
      {"create_hypertable",
       signature_with({{"relation", RegClass},
                       {"time_column_name", Name},
                       {"partitioning_column", Name},
                       {"number_partitions", Int4},
                       {"associated_schema_name", Name},
                       {"associated_table_prefix", Name},
                       {"chunk_time_interval", any},
                       {"create_default_indexes", Bool},
                       {"if_not_exists", Bool},
                       {"partitioning_func", any},
                       {"migrate_data", Bool},
                       {"chunk_target_size", Text},
                       {"chunk_sizing_func", any},
                       {"time_partitioning_func", any},
                       {"replication_factor", Int4}},
                      2, Record),
       {{"hypertable_id", Int4}, {"schema_name", Name}, {"table_name", Name}, {"created", Bool}},
       create_hypertable_by_name},
      {"create_hypertable",
       signature_with({{"relation", RegClass},
                       {"dimension", Record},
                       {"create_default_indexes", Bool},
                       {"if_not_exists", Bool},
                       {"migrate_data", Bool}},
                      2, Record),
       {{"hypertable_id", Int4}, {"created", Bool}},
       create_hypertable_by_range}};
  const auto add = [&](std::string_view name, const NamedParameters& parameters, size_t required,
                       TypeId result, decltype(HypertableFunction::run) run) {
    all.push_back(
        {name, signature_with(parameters, required, result), {{std::string(name), result}}, run});
  };
  const auto with_schedule = [](NamedParameters parameters, std::string by_creation) {
    parameters.insert(parameters.end(), {{"if_not_exists", Bool},
                                         {"schedule_interval", Interval},
                                         {"initial_start", TimestampTz},
                                         {"timezone", Text},
                                         {std::move(by_creation), Interval}});
    return parameters;
  };
  add("set_chunk_time_interval",
      {{"hypertable", RegClass}, {"chunk_time_interval", any}, {"dimension_name", Name}}, 2, Void,
      set_chunk_time_interval);
  add("add_retention_policy",
      with_schedule({{"relation", RegClass}, {"drop_after", any}}, "drop_created_before"), 1, Int4,
      add_retention_policy);
  add("remove_retention_policy", {{"relation", RegClass}, {"if_exists", Bool}}, 1, Void,
      remove_retention_policy);
  add("add_compression_policy",
      with_schedule({{"hypertable", RegClass}, {"compress_after", any}}, "compress_created_before"),
      1, Int4, change_compression_policy);
  add("add_columnstore_policy",
      with_schedule({{"hypertable", RegClass}, {"after", any}}, "created_before"), 1, Int4,
      change_compression_policy);
  for (const std::string_view name : {"remove_compression_policy", "remove_columnstore_policy"}) {
    add(name, {{"hypertable", RegClass}, {"if_exists", Bool}}, 1, Bool, change_compression_policy);
  }
  add("add_continuous_aggregate_policy",
      {{"continuous_aggregate", RegClass},
       {"start_offset", any},
       {"end_offset", any},
       {"schedule_interval", Interval},
       {"if_not_exists", Bool},
       {"initial_start", TimestampTz},
       {"timezone", Text},
       {"include_tiered_data", Bool},
       {"buckets_per_batch", Int4},
       {"max_batches_per_execution", Int4},
       {"refresh_newest_first", Bool}},
      1, Int4, change_refresh_policy);
  add("remove_continuous_aggregate_policy",
      {{"continuous_aggregate", RegClass}, {"if_not_exists", Bool}, {"if_exists", Bool}}, 1, Void,
      change_refresh_policy);
  NamedParameters bounds = {{"relation", RegClass},
                            {"older_than", any},
                            {"newer_than", any},
                            {"created_before", any},
                            {"created_after", any}};
  add("show_chunks", bounds, 1, Text, show_chunks);
  bounds.insert(bounds.begin() + 3, {"verbose", Bool});
  add("drop_chunks", bounds, 1, Text, drop_chunks);
  return all;
}

}  // namespace

Value HypertableCall::operator[](std::string_view parameter) const {
  const std::vector<std::string>& names = function_.signature.names;
  const auto found = std::ranges::find(names, parameter);
  return found == names.end() ? Value() : values_[found - names.begin()];
}

Value HypertableCall::required(std::string_view parameter) const {
  Value value = (*this)[parameter];
  if (!value.is_null()) return value;
  throw SqlError(SqlState::NullValueNotAllowed, "{} needs a value for \"{}\"", function_.name,
                 parameter);
}

TablePtr table_to_show(const CatalogContext& names, const HypertableCall& call) {
  const RelationPtr relation = relation_in(names, call);
  require_hypertable(*relation);
  TablePtr table = object_cast<TableDefinition>(relation);
  if (!may_see_whole_table(names.catalog(), names.role(), *table)) throw permission_denied(*table);
  return table;
}

std::vector<TimeBounds> chunks_chosen_by(const HypertableCall& call,
                                         std::vector<TimeBounds> partitions,
                                         const TableDefinition& table,
                                         const FunctionRegistry& functions,
                                         const FunctionContext& context) {
  refuse_arguments(call, {"created_before", "created_after"});
  if (const Value bound = call["older_than"]; !bound.is_null()) {
    const Int128 end = time_meant_by(bound, table, {functions, context});
    std::erase_if(partitions, [&](TimeBounds each) { return each.last >= end; });
  }
  if (const Value bound = call["newer_than"]; !bound.is_null()) {
    const Int128 start = time_meant_by(bound, table, {functions, context});
    std::erase_if(partitions, [&](TimeBounds each) { return each.first < start; });
  }
  return partitions;
}

std::span<const HypertableFunction> hypertable_functions() {
  static const std::vector<HypertableFunction> all = make_hypertable_functions();
  return all;
}

}  // namespace asofdb
