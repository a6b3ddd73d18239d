#include "server/ddl/hypertable_options.h"

#include <algorithm>
#include <array>

#include "server/ddl/chunks.h"
#include "server/ddl/table_parts.h"
#include "server/ddl/time_column.h"

namespace asofdb {
namespace {

struct HypertableOptions {
  bool is_hypertable = false;
  bool is_plain_table = false;
  std::optional<std::string> column;
  std::optional<std::string> interval;
  std::string segment_by;
};

void read_hypertable_option(const Ddl& ddl, const pg::DefElem& option, HypertableOptions& options) {
  const std::string& name = option.defname();
  if (name == "hypertable") {
    options.is_hypertable = option_truth(option);
    options.is_plain_table = !options.is_hypertable;
  } else if (name == "partition_column") {
    options.column = option_text(option);
  } else if (name == "chunk_interval" || name == "chunk_time_interval") {
    options.interval = option_text(option);
  } else if (name == "segmentby" || name == "segment_by") {
    options.segment_by = option_text(option);
  } else {
    note_ignored_hypertable_option(ddl, option);
  }
}

const ColumnDefinition& chosen_time_column(const TableDefinition& table,
                                           const HypertableOptions& options) {
  if (options.column) return table.columns[column_position(table, *options.column)];
  if (table.time) return time_column_of(table);
  const auto first = std::ranges::find_if(
      table.columns, [](const ColumnDefinition& column) { return column.type.is_timestamp(); });
  if (first != table.columns.end()) return *first;
  throw SqlError(SqlState::UndefinedColumn, "table \"{}\" has no timestamp column", table.name)
      .with_hint("Name its time column with tsdb.partition_column.");
}

// The grammar reads the list, so that names are folded and quoted as anywhere else.
std::vector<AttributeNumber> listed_columns(const TableDefinition& table, const std::string& list) {
  const SqlError malformed(SqlState::InvalidParameterValue,
                           "segmentby must be a list of columns, which \"{}\" is not", list);
  std::vector<Statement> parsed;
  try {
    parsed = parse_statements(fmt::format("ANALYZE t ({})", list));
  } catch (const SqlError&) {
    throw SqlError(malformed);
  }
  if (parsed.size() != 1 || parsed[0].tree().vacuum_stmt().rels_size() != 1)
    throw SqlError(malformed);
  std::vector<AttributeNumber> numbers;
  for (const pg::Node& name : parsed[0].tree().vacuum_stmt().rels(0).vacuum_relation().va_cols()) {
    numbers.push_back(table.columns[column_position(table, string_of(name))].number);
  }
  return numbers;
}

Task<void> add_segment_index(Ddl& ddl, TablePtr table, std::string list) {
  require_hypertable(*table);
  std::vector<AttributeNumber> columns = listed_columns(*table, list);
  std::erase(columns, table->time->column);
  columns.push_back(table->time->column);
  const auto serves = [&](const IndexDefinition& index) {
    return index.method == "btree" && index.predicate.empty() &&
           std::ranges::equal(index.keys, columns, {}, &IndexKey::column);
  };
  if (std::ranges::any_of(table->indexes, serves)) co_return;
  IndexDefinition index;
  for (const AttributeNumber column : columns) index.keys.push_back({column});
  co_await add_index(ddl, table->oid, std::move(index));
}

}  // namespace

bool is_hypertable_option(const pg::DefElem& option) {
  return option.defnamespace() == "tsdb" || option.defnamespace() == "timescaledb";
}

void note_ignored_hypertable_option(const Ddl& ddl, const pg::DefElem& option) {
  constexpr std::array<std::string_view, 6> without_effect = {
      "orderby",           "order_by",
      "sparse_index",      "create_default_indexes",
      "associated_schema", "associated_table_prefix"};
  const std::string& name = option.defname();
  const std::string written = option.defnamespace() + "." + name;
  if (name.starts_with("compress") || name.ends_with("columnstore")) {
    note_all_is_compressed(ddl, written);
  } else if (std::ranges::count(without_effect, name) > 0) {
    ddl.notice(fmt::format("storage parameter \"{}\" has no effect", written));
  } else {
    throw unsupported(fmt::format("storage parameter \"{}\"", written));
  }
}

Task<void> set_hypertable_options(Ddl& ddl, Oid oid, const NodeList& written) {
  HypertableOptions options;
  for (const pg::Node& node : written) {
    if (is_hypertable_option(node.def_elem()))
      read_hypertable_option(ddl, node.def_elem(), options);
  }
  if (options.is_plain_table && ddl.table(oid)->time) {
    throw unsupported("setting hypertable to false").with_hint("Use RESET (time_column).");
  }
  if (options.is_hypertable || options.column || options.interval) {
    const TablePtr table = ddl.table(oid);
    if (!options.is_hypertable) require_hypertable(*table);
    const ColumnDefinition& column = chosen_time_column(*table, options);
    TimeDeclaration time = table->time.value_or(TimeDeclaration());
    time.column = column.number;
    if (options.interval) {
      time.partition_interval = as_partition_interval(*options.interval, column.type);
    }
    co_await declare_time(ddl, oid, std::move(time));
  }
  if (!options.segment_by.empty()) {
    co_await add_segment_index(ddl, ddl.table(oid), options.segment_by);
  }
}

std::string as_partition_interval(std::string text, Type time) {
  const bool is_number =
      !text.empty() && text.find_first_not_of("-0123456789") == std::string::npos;
  return is_number && !time.is_integer() ? text + " microseconds" : text;
}

void note_all_is_compressed(const Ddl& ddl, std::string_view ignored) {
  ddl.notice(fmt::format("{} has no effect: every table is compressed, by column", ignored));
}

Task<void> call_columnstore_policy(Ddl& ddl, std::string_view procedure) {
  co_return note_all_is_compressed(ddl, procedure);
}

}  // namespace asofdb
