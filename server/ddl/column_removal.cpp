#include "server/ddl/column_removal.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "server/ddl/generation.h"
#include "server/ddl/time_column.h"

namespace asofdb {
namespace {

bool index_reads(Ddl& ddl, const TableDefinition& table, const IndexDefinition& index,
                 size_t position) {
  const AttributeNumber number = table.columns[position].number;
  const auto reads = [&](const std::string& sql) {
    return !sql.empty() &&
           columns_of(*bind_stored_expression(sql, table, ddl.host().bind_context()))
               .contains(position);
  };
  return std::ranges::count(index.included, number) > 0 || reads(index.predicate) ||
         std::ranges::any_of(index.keys, [&](const IndexKey& key) {
           return key.column == number || reads(key.expression);
         });
}

}  // namespace

void remove_column(Ddl& ddl, Oid oid, AttributeNumber number, std::set<Dependency>& removed,
                   std::vector<std::string>& casualties) {
  const TablePtr before = ddl.table(oid);
  refuse_for_time_column(*before, number, "drop");
  for (const AttributeNumber reader :
       columns_generated_from(ddl, *before, before->position_of(number))) {
    casualties.push_back(fmt::format(
        "column {} of table {}", before->columns[before->position_of(reader)].name, before->name));
    remove_column(ddl, oid, reader, removed, casualties);
  }
  const auto table = ddl.copy_of<TableDefinition>(oid);
  const size_t position = table->position_of(number);
  removed.insert({oid, number});
  for (const IndexDefinition& index : table->indexes) {
    if (index_reads(ddl, *table, index, position)) removed.insert({index.oid});
  }
  const auto uses_column = [&](const auto& part) {
    return std::ranges::count(part.columns, number) > 0;
  };
  std::erase_if(table->indexes,
                [&](const IndexDefinition& index) { return removed.contains({index.oid}); });
  std::erase_if(table->checks, uses_column);
  std::erase_if(table->foreign_keys, uses_column);
  table->columns.erase(table->columns.begin() + static_cast<ptrdiff_t>(position));
  ddl.put(table);
}

}  // namespace asofdb
