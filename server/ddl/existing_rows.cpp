#include "server/ddl/existing_rows.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/binder/partitions.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/plan_edit.h"
#include "server/ddl/table_parts.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// The rows of the table as it is now defined.
Plan converted_rows(const TableDefinition& table, ExistingRows old_rows,
                    const std::vector<NewValue>& values) {
  std::vector<NewValue> sources = values;
  for (const ColumnDefinition& column : table.columns) {
    if (std::ranges::count(values, column.number, &NewValue::column) > 0) continue;
    const auto& old_columns = old_rows.table().columns;
    const auto old = std::ranges::find(old_columns, column.number, &ColumnDefinition::number);
    sources.push_back({column.number, old == old_columns.end()
                                          ? make_constant(Value::null(column.type))
                                          : make_column(old - old_columns.begin(), old->type)});
  }
  for (NewValue& source : sources) source.expr = old_rows.over_plan(source.expr);
  Plan plan = old_rows.take_plan();
  plan.result.resize(table.columns.size());
  std::vector<Assignment> assignments;
  for (const NewValue& source : sources) {
    const size_t position = table.position_of(source.column);
    const std::string& name = table.columns[position].name;
    assignments.push_back({plan.columns.add(source.expr->type, name), source.expr});
    plan.result[position] = {assignments.back().column, name};
    // Values that are kept need not pass their domain's checks again, of which some may be NOT
    // VALID.
    if (std::ranges::count(values, source.column, &NewValue::column) == 0)
      plan.result[position].domain = table.columns[position].domain;
  }
  plan.root = make_project(std::move(plan.root), std::move(assignments));
  return plan;
}

}  // namespace

ExistingRows::ExistingRows(Ddl& ddl, TablePtr table) : table_(std::move(table)) {
  ddl.transaction().require_latest_rows(*table_);
  plan_ = bind_stored_rows(without_partitions(table_), ddl.host().bind_context());
  rows_ = ScannedRows(*plan_.root, ddl.transaction());
}

ExprPtr ExistingRows::over_plan(const ExprPtr& expr) const {
  ColumnMap columns;
  for (const ColumnId position : columns_of(*expr))
    columns[position] = plan_.result[position].column;
  return rename_columns(expr, columns);
}

bool may_have_rows(Ddl& ddl, const TableDefinition& table) {
  ddl.transaction().require_latest_rows(table);
  return ddl.transaction().rows(table)->total(&RunTotals::live_rows) > 0;
}

Task<bool> has_row_where(Ddl& ddl, TablePtr table, ExprPtr condition) {
  if (!may_have_rows(ddl, *table)) co_return false;
  ExistingRows rows(ddl, table);
  const ExprPtr test = rows.over_plan(condition);
  Plan plan = rows.take_plan();
  auto first = make_node<Limit>(make_filter(std::move(plan.root), {test}));
  first->count = make_constant(Value::int8(1));
  plan.root = std::move(first);
  plan.result.clear();
  co_return co_await ddl.host().run(std::move(plan), rows.rows()) > 0;
}

void give_empty_storage(Ddl& ddl, TableDefinition& table) {
  table.storage_id = ddl.transaction().allocate_oid();
  for (ColumnDefinition& column : table.columns) column.missing_value = {};
}

Task<void> rewrite_table(Ddl& ddl, ExistingRows old_rows, std::vector<NewValue> values) {
  const auto table = ddl.copy_of<TableDefinition>(old_rows.table().oid);
  if (table->storage_id == old_rows.table().storage_id) {
    give_empty_storage(ddl, *table);
    ddl.put(table);
  }
  ScannedRows rows = old_rows.rows();
  Plan insert =
      bind_insert_from(ddl.table(table->oid), converted_rows(*table, std::move(old_rows), values),
                       ddl.host().bind_context());
  // Old rows need not pass a CHECK that is NOT VALID, and are within their partition's bound.
  std::erase_if(insert.root->as<Modify>()->checks, [&](const BoundCheck& check) {
    return check.name.empty() ||
           !std::ranges::find(table->checks, check.name, &CheckConstraint::name)->is_validated;
  });
  co_await ddl.host().run(std::move(insert), std::move(rows));
}

}  // namespace asofdb
