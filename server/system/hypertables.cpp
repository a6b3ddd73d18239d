#include "server/system/hypertables.h"

#include <algorithm>
#include <utility>

#include "catalog/access/row_security.h"
#include "catalog/system/database_objects.h"
#include "catalog/system/system_table.h"
#include "common/types/nested/record.h"
#include "functions/expr/evaluator.h"
#include "functions/registry/function_registry.h"
#include "functions/registry/streamed_rows.h"
#include "server/ddl/chunks.h"
#include "server/ddl/hypertable_functions.h"
#include "server/session/session_context.h"
#include "storage/table/partition_list.h"

namespace asofdb {
namespace {

constexpr Oid first_hypertable_view_oid = 15800;

// As of the last commit.
std::vector<TimeBounds> committed_chunks(const FunctionContext& context,
                                         const TableDefinition& table) {
  const auto version = context.catalog->committed_rows(table);
  if (!version || !version->partitioning()) return {};
  return list_partitions({version.get(), 1});
}

// Null if it is no table of this database.
TablePtr table_with_oid(const ScalarCall& call, int64_t oid) {
  const CatalogContext& names = *call.context.catalog;
  return is_in_other_database(names, oid) ? nullptr : names.catalog().find<TableDefinition>(oid);
}

std::optional<int64_t> hypertable_size(const ScalarCall& call, int64_t oid) {
  const TablePtr table = table_with_oid(call, oid);
  if (!table || !table->time) return std::nullopt;
  return call.context.catalog->table_size(*table).bytes;
}

std::optional<int64_t> approximate_row_count(const ScalarCall& call, int64_t oid) {
  const TablePtr table = table_with_oid(call, oid);
  if (!table) return std::nullopt;
  return call.context.catalog->table_size(*table).live_rows;
}

void by_range(const ScalarCall& call, uint32_t row, VectorBuilder& out) {
  std::string record;
  append_record_field(record, "column_name", call.args[0], row);
  append_record_field(record, "partition_interval", call.args[1], row);
  out.set_string(row, record);
}

// The session calls show_chunks where it can, since only it sees the transaction's own rows.
NextRows show_committed_chunks(const HypertableFunction& function, const ScalarCall& call) {
  std::vector<Value> args;
  for (const Vector& arg : call.args) args.push_back(arg.value_at(0));
  const HypertableCall given(function, std::move(args));
  const TablePtr table = table_to_show(*call.context.catalog, given);
  std::vector<Value> names;
  for (const TimeBounds chunk :
       chunks_chosen_by(given, committed_chunks(call.context, *table), *table,
                        call.context.session->engine().functions(), call.context)) {
    names.push_back(Value::text(chunk_name(*table, chunk)));
  }
  return [all = vector_of(TypeId::Text, names), done = uint32_t{0}](uint32_t max_rows) mutable {
    const uint32_t count = std::min(max_rows, all.size() - done);
    return Batch{{all.slice(std::exchange(done, done + count), count)}, count};
  };
}

void add_placeholder(FunctionRegistry& registry, const HypertableFunction& known) {
  const auto bind = [&known](BoundCall&, SetFunction& function) {
    function.columns = known.columns;
    function.volatility = Volatility::Volatile;
    function.open = [&known](std::span<const Vector>, uint32_t,
                             const FunctionContext&) -> std::unique_ptr<SetCursor> {
      throw unsupported(fmt::format("calling {} here", known.name))
          .with_hint(
              "Make it an item of the select list, or the first of FROM, of the outermost SELECT.");
    };
    if (known.name != "show_chunks") return;
    function.open = open_streamed(
        [&known](const ScalarCall& call) { return show_committed_chunks(known, call); },
        TypeId::Text, false);
  };
  registry.add_set_function(known.name, {known.signature, bind});
}

void fill_hypertables(const FunctionContext& context, SystemRows& rows) {
  const Catalog& catalog = context.catalog->catalog();
  for (const TablePtr& table : tables_in(context)) {
    if (!table->time) continue;
    const ColumnDefinition& time = time_column_of(*table);
    rows.add({catalog.find(table->parent)->name, table->name, catalog.find(table->owner)->name, 1,
              committed_chunks(context, *table).size(), true, time.name,
              Value::of_integer(TypeId::RegType, time.type.oid())});
  }
}

// Dates and timestamps count as UTC.
RowCell chunk_bound_cell(const Value& time, const FunctionContext& context) {
  if (time.type().is_integer()) return {};
  const Settings in_utc;
  const FunctionContext plain{in_utc};
  const ResolveContext resolve{context.session->engine().functions(), plain};
  return evaluate_constant(
      coerce(make_constant(time), TypeId::TimestampTz, Coercion::Explicit, resolve), plain);
}

void fill_chunks(const FunctionContext& context, SystemRows& rows) {
  const Catalog& catalog = context.catalog->catalog();
  for (const TablePtr& table : tables_in(context)) {
    if (!table->time || !may_see_whole_table(catalog, context.catalog->role(), *table)) {
      continue;
    }
    const ColumnDefinition& time = time_column_of(*table);
    const std::string& schema = catalog.find(table->parent)->name;
    for (const TimeBounds chunk : committed_chunks(context, *table)) {
      const Value start = chunk_start(*table, chunk);
      const Value end = chunk_end(*table, chunk);
      rows.add({schema, table->name, schema, chunk_name(*table, chunk), time.name,
                Value::of_integer(TypeId::RegType, time.type.oid()),
                chunk_bound_cell(start, context), chunk_bound_cell(end, context),
                cell_if(time.type.is_integer(), start), cell_if(time.type.is_integer(), end),
                true});
    }
  }
}

}  // namespace

void add_hypertable_functions(FunctionRegistry& registry) {
  using enum TypeId;
  for (const HypertableFunction& known : hypertable_functions()) add_placeholder(registry, known);
  registry.add_kernel("by_range", {{Name, Pseudo::Any}, Record}, generic_kernel(by_range))
      .accepts_nulls()
      .with_names({"column_name", "partition_interval"})
      .with_defaults({Value::null(Text)});
  registry.add_scalar("hypertable_size", {{RegClass}, Int8}, hypertable_size).stable();
  registry.add_scalar("approximate_row_count", {{RegClass}, Int8}, approximate_row_count).stable();
}

// CatalogContext knows these names under the schema timescaledb_information too.
void add_hypertable_views(VirtualTableRegistry& registry) {
  add_system_table(
      registry, {first_hypertable_view_oid, "timescaledb_hypertables",
                 "hypertable_schema name, hypertable_name name, owner name, num_dimensions int2, "
                 "num_chunks int8, compression_enabled bool, primary_dimension name, "
                 "primary_dimension_type regtype",
                 fill_hypertables});
  add_system_table(
      registry,
      {first_hypertable_view_oid + 1, "timescaledb_chunks",
       "hypertable_schema name, hypertable_name name, chunk_schema name, chunk_name text, "
       "primary_dimension name, primary_dimension_type regtype, range_start timestamptz, "
       "range_end timestamptz, range_start_integer int8, range_end_integer int8, "
       "is_compressed bool",
       fill_chunks});
}

}  // namespace asofdb
