#include "planner/binder/generated_columns.h"

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/modify.h"

namespace asofdb {
namespace {

ExprPtr generated_value(Binding& binding, const RelationDefinition& table,
                        const ColumnDefinition& column, const ColumnList& row) {
  ExprPtr value = bind_row_value(binding, column.default_value->sql, table, row);
  return assign_to_column(binding, std::move(value), column, "default expression", no_offset);
}

}  // namespace

void add_generated_columns(Binding& binding, Modify& modify) {
  const TableDefinition& table = *modify.table;
  for (const ColumnDefinition& column : table.columns) {
    if (!column.is_generated) continue;
    modify.generated.push_back(generated_value(binding, table, column, modify.written_columns));
  }
}

void clear_stale_generated(Binding& binding, const RelationDefinition& table,
                           const ExprList& old_row, ExprList& row) {
  ColumnList names;
  for (size_t i = 0; i < row.size(); ++i) {
    const ColumnDefinition& column = table.columns[i];
    if (!column.is_generated) continue;
    if (names.empty()) names = add_row_columns(binding, table, table.name);
    const ColumnSet inputs = columns_of(*generated_value(binding, table, column, names));
    for (size_t input = 0; input < row.size(); ++input) {
      if (!inputs.contains(names[input]) || row[input] == old_row[input]) continue;
      row[i] = make_constant(Value::null(column.type));
    }
  }
}

SqlError generated_column_error(const ColumnDefinition& column, std::string message) {
  return SqlError(SqlState::GeneratedAlways, std::move(message))
      .with_detail(fmt::format("Column \"{}\" is a generated column.", column.name));
}

}  // namespace asofdb
