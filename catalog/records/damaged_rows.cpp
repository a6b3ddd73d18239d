#include "catalog/records/damaged_rows.h"

#include <tuple>

#include "common/settings.h"
#include "common/types/text_form.h"
#include "functions/strings/quoting.h"

namespace asofdb {
namespace {

// Of the column that is most likely the time. Failing all else, any helps to find the rows.
std::string describe_span(const TableDefinition& table, const DamagedRows& rows) {
  std::string span;
  std::tuple<bool, bool, bool> best;
  for (const ColumnDefinition& column : table.columns) {
    const auto found = rows.stats.find(column.number);
    if (found == rows.stats.end() || found->second.min.is_null()) continue;
    if (column.type.id == TypeId::Enum) continue;  // which takes its labels to print
    const ColumnStats& stats = found->second;
    const std::tuple merit(column.type.is_timestamp(), column.type.is(TypeId::Date),
                           stats.is_sorted);
    if (!span.empty() && merit <= best) continue;
    best = merit;
    span = fmt::format(" with {} from {} to {}", quote_identifier(column.name),
                       print_value(stats.min, Settings()), print_value(stats.max, Settings()));
  }
  return span;
}

}  // namespace

SqlError name_damaged_rows(const Catalog& catalog, const SqlError& error, const DamagedRows& rows) {
  const TablePtr table = catalog.find_table_stored_as(rows.table);
  if (!table) return error;
  const ObjectPtr schema = catalog.find(table->parent);
  const ObjectPtr database = catalog.find(schema->parent);
  if (!database) return error;
  const std::string name = quote_identifier(schema->name) + "." + quote_identifier(table->name);
  return SqlError(error.state(), "{}: it holds {} rows of table {}{}", error.message(), rows.count,
                  name, describe_span(*table, rows))
      .with_detail(error.detail())
      .with_hint(fmt::format("Restore a backup, or give up these rows with "
                             "CALL drop_damaged_rows({}) in database \"{}\".",
                             quote_literal(name), database->name));
}

}  // namespace asofdb
