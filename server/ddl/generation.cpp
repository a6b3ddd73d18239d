#include "server/ddl/generation.h"

#include "functions/expr/expr_analysis.h"
#include "server/ddl/restoring.h"

namespace asofdb {

bool set_generation(Ddl& ddl, Oid oid, const std::string& name, const pg::Node& expression) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  ColumnDefinition& column = table->columns[column_position(*table, name)];
  try {
    column.default_value =
        store_generation(ddl.part(expression), column, *table, ddl.host().bind_context());
    column.default_oid = ddl.transaction().allocate_oid();
  } catch (const SqlError& error) {
    leave_out_or_fail(ddl, error,
                      fmt::format("generated column \"{}\" of table \"{}\"", name, table->name));
    column.is_generated = false;
  }
  ddl.put(table);
  return column.is_generated;
}

void drop_generation(Ddl& ddl, Oid oid, const pg::AlterTableCmd& command) {
  const auto table = ddl.copy_of<TableDefinition>(oid);
  ColumnDefinition& column = table->columns[column_position(*table, command.name())];
  if (!column.is_generated) {
    return ddl.fail_or_skip(command.missing_ok(),
                            {SqlState::ObjectNotInPrerequisiteState,
                             "column \"{}\" of relation \"{}\" is not a stored generated column",
                             column.name, table->name});
  }
  column.is_generated = false;
  column.default_value.reset();
  column.default_oid = 0;
  ddl.put(table);
}

std::vector<AttributeNumber> columns_generated_from(Ddl& ddl, const TableDefinition& table,
                                                    size_t position) {
  std::vector<AttributeNumber> readers;
  for (const ColumnDefinition& column : table.columns) {
    if (!column.is_generated) continue;
    const ExprPtr value =
        bind_stored_value(column.default_value->sql, table, ddl.host().bind_context());
    if (columns_of(*value).contains(position)) readers.push_back(column.number);
  }
  return readers;
}

}  // namespace asofdb
