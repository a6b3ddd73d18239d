#include <numeric>

#include "catalog/transaction/transaction_state.h"
#include "planner/plan/plan_edit.h"
#include "server/ddl/table_parts.h"

namespace asofdb {
namespace {

// A scan of every column, and the expression as it reads that scan's.
std::pair<Plan, ExprPtr> read_all_rows(Ddl& ddl, const TablePtr& table, const ExprPtr& expr) {
  std::vector<size_t> positions(table->columns.size());
  std::iota(positions.begin(), positions.end(), 0);
  Plan plan = bind_table_read(table, positions, ddl.host().bind_context()).plan;
  ColumnMap columns;
  for (const size_t position : positions) columns[position] = plan.result[position].column;
  return {std::move(plan), rename_columns(expr, columns)};
}

}  // namespace

bool has_rows(Ddl& ddl, const TableDefinition& table) {
  ddl.transaction().state().require_latest_rows(table);
  return ddl.transaction().rows(table)->live_rows > 0;
}

Task<bool> has_row_where(Ddl& ddl, TablePtr table, ExprPtr condition) {
  if (!has_rows(ddl, *table)) co_return false;
  auto [plan, test] = read_all_rows(ddl, table, condition);
  auto first = make_node<Limit>(make_filter(std::move(plan.root), {test}));
  first->count = make_constant(Value::int8(1));
  plan.root = std::move(first);
  plan.result.clear();
  co_return co_await ddl.host().run(std::move(plan)) > 0;
}

Task<void> rewrite_column(Ddl& ddl, std::shared_ptr<TableDefinition> changed, size_t position,
                          ExprPtr value) {
  const TablePtr before = ddl.table(changed->oid);
  ddl.transaction().state().require_latest_rows(*before);
  auto [plan, expr] = read_all_rows(ddl, before, value);
  const ColumnId column = plan.columns.add(expr->type, before->columns[position].name);
  plan.root = extend_with(std::move(plan.root), {{column, expr}}, plan.columns);
  plan.result[position].column = column;

  changed->storage_id = ddl.transaction().allocate_oid();
  for (ColumnDefinition& each : changed->columns) each.missing_value = {};
  ddl.put(changed);
  co_await ddl.host().run(bind_insert_from(changed, std::move(plan), ddl.host().bind_context()));
}

}  // namespace asofdb
