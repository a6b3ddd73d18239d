#include "server/ddl/chunks.h"

#include <algorithm>
#include <array>

#include "common/types/datetime/arithmetic.h"
#include "common/types/text_form.h"
#include "executor/views/view_refresher.h"
#include "functions/expr/evaluator.h"
#include "planner/binder/binder.h"
#include "transaction/views/view_storage.h"

namespace asofdb {
namespace {

// The nearest that the type's layout holds.
Value nearest_time(Type type, Int128 time) {
  const Int128 greatest = (Int128{1} << (8 * type.width() - 1)) - 1;
  return Value::of_integer(type, std::clamp(time, -greatest - 1, greatest));
}

Value shown_time(const TableDefinition& table, Int128 time) {
  const Type type = time_column_of(table).type;
  if (type.is_integer()) return nearest_time(TypeId::Int8, time);
  const auto days = nearest_time(TypeId::Int8, time).as<int64_t>();
  const bool is_finite = type.is(TypeId::Date)    ? is_date_in_range(days)
                         : type.has_nanoseconds() ? Nanos::is_in_range(time)
                                                  : is_timestamp_in_range(time);
  const Int128 beyond_all = Int128{1} << 64;
  return nearest_time(type, is_finite ? time : time < 0 ? -beyond_all : beyond_all);
}

// A literal with no type is a time if it can be.
Value with_time_type(const Value& given, Type time, const Settings& settings) {
  if (!given.type().is_text_like()) return given;
  if (time.is_integer()) return parse_value(given.bytes(), TypeId::Int8, settings);
  try {
    return parse_value(given.bytes(), time, settings);
  } catch (const SqlError&) {
    return parse_value(given.bytes(), TypeId::Interval, settings);
  }
}

bool is_referenced_by_key(const Catalog& catalog, const TableDefinition& table) {
  const auto refers_to_it = [&](const ObjectPtr& object) {
    const auto* other = object->as<TableDefinition>();
    return other &&
           std::ranges::count(other->foreign_keys, table.oid, &ForeignKey::referenced_table) > 0;
  };
  return refers_to_it(catalog.find(table.oid)) ||
         std::ranges::any_of(catalog.dependents(table.oid), refers_to_it);
}

}  // namespace

Int128 time_meant_by(const Value& given, const TableDefinition& table,
                     const ResolveContext& context) {
  const Type type = time_column_of(table).type;
  const Value value = with_time_type(given, type, context.function_context.settings);
  const Type kind = value.type();
  if (type.is_integer() && kind.is_integer()) return value.as_integer();
  if (type.is_integer() || !(kind.is_interval() || kind.is_timestamp() || kind.is(TypeId::Date))) {
    throw SqlError(SqlState::InvalidParameterValue,
                   "a bound of type {} does not suit a time column of type {}", kind.sql_name(),
                   type.sql_name());
  }
  ExprPtr time = make_constant(value);
  if (kind.is_interval()) {
    time = resolve_operator("-", {resolve_function("now", {}, context), time}, context);
  }
  return evaluate_constant(coerce(time, type.without_typmod(), Coercion::Explicit, context),
                           context.function_context)
      .as_integer();
}

void require_hypertable(const CatalogObject& relation) {
  const auto* table = relation.as<TableDefinition>();
  if (table && table->time) return;
  throw SqlError(SqlState::WrongObjectType, "\"{}\" is not a hypertable", relation.name)
      .with_hint(
          "Give the table a time column, with create_hypertable or SET (time_column = ...).");
}

const ColumnDefinition& time_column_of(const TableDefinition& table) {
  return table.columns[table.position_of(table.time->column)];
}

Value chunk_start(const TableDefinition& table, TimeBounds partition) {
  return shown_time(table, partition.first);
}

Value chunk_end(const TableDefinition& table, TimeBounds partition) {
  return shown_time(table, Int128{partition.last} + 1);
}

std::string chunk_name(const TableDefinition& table, TimeBounds partition) {
  const Settings settings;
  return fmt::format("{} [{}, {})", table.name,
                     print_value(chunk_start(table, partition), settings),
                     print_value(chunk_end(table, partition), settings));
}

Task<void> expire_chunks(Ddl& ddl, TablePtr table, std::span<const TimeBounds> partitions) {
  if (partitions.empty()) co_return;
  // No cut lies after the greatest time, so the rows at that are deleted.
  const int64_t cut = std::min(partitions.back().last, latest_time - 1) + 1;
  ViewRefresher views = ddl.host().view_refresher();
  for (const Oid view : incremental_views_on(ddl.catalog(), table->oid)) {
    co_await views.keep_history(view, table, table->time->column, cut);
  }
  // The DELETE below removes what bulk expiry cannot: the rows of a table that a foreign key refers
  // to, and those whose unique keys this transaction has claimed.
  if (!is_referenced_by_key(ddl.catalog(), *table))
    co_await expire_rows(ddl.transaction(), table, cut);
  co_await delete_chunks(ddl, table, partitions);
}

Task<void> delete_chunks(Ddl& ddl, TablePtr table, std::span<const TimeBounds> partitions) {
  if (partitions.empty()) co_return;
  const ColumnDefinition& column = time_column_of(*table);
  const RelationName name = ddl.names().qualified_name(*table);
  const std::vector<Statement> statements = parse_statements(
      fmt::format("DELETE FROM {}.{} WHERE {} BETWEEN $1 AND $2", sql_identifier(name.schema),
                  sql_identifier(name.name), sql_identifier(column.name)));
  const Type type = column.type.without_typmod();
  const std::array bounds = {nearest_time(type, partitions.front().first),
                             nearest_time(type, partitions.back().last)};
  Plan plan =
      bind_statement(statements[0], ddl.host().bind_context(), {{type, type}, false, bounds}).plan;
  ScannedRows rows(*plan.root, ddl.transaction());
  co_await ddl.host().run(std::move(plan), std::move(rows));
}

}  // namespace asofdb
