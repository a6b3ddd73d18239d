#include "planner/properties/indexed_order.h"

#include <algorithm>

#include "catalog/schema/definitions.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {
namespace {

// Zero if the expression is no column of the table.
AttributeNumber attribute_of(const Expr& expr, const Scan& scan) {
  const Expr& column = indexed_operand(expr);
  if (!column.is(ExprKind::Column)) return 0;
  for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
    const auto found = std::ranges::find(*columns, column.column, &ScanColumn::id);
    if (found != columns->end()) return scan.table->columns[found->index].number;
  }
  return 0;
}

bool has_index_on(const Scan& scan, ExprList keys, const Expr& order) {
  for (const ExprPtr& filter : scan.filters) {
    if (is_equality(*filter)) keys.push_back(filter->args[0]);
  }
  const auto is_key = [&](const IndexKey& key) {
    return key.column != 0 && std::ranges::any_of(keys, [&](const ExprPtr& each) {
             return attribute_of(*each, scan) == key.column;
           });
  };
  const AttributeNumber ordered = attribute_of(order, scan);
  return ordered != 0 &&
         std::ranges::any_of(scan.table->indexes, [&](const IndexDefinition& index) {
           const auto next = std::ranges::find_if_not(index.keys, is_key);
           return next != index.keys.begin() && next != index.keys.end() && next->column == ordered;
         });
}

}  // namespace

const Expr& indexed_operand(const Expr& expr) {
  const bool widens_integer =
      expr.type.is_integer() && is_widening_cast(expr) && expr.args[0]->type.is_integer();
  return widens_integer ? *expr.args[0] : without_relabeling(expr);
}

const Scan* scan_with_index_on(const PlanNode& rows, ExprList keys, ExprPtr order) {
  if (const auto* scan = rows.as<Scan>()) {
    return has_index_on(*scan, std::move(keys), *order) ? scan : nullptr;
  }
  if (const auto* project = rows.as<Project>()) {
    Substitution columns;
    for (const auto& [column, expr] : project->assignments) columns[column] = expr;
    for (ExprPtr& key : keys) key = substitute(key, columns);
    order = substitute(order, columns);
  } else if (rows.kind != PlanKind::Filter) {
    return nullptr;
  }
  return scan_with_index_on(rows.input(), std::move(keys), std::move(order));
}

}  // namespace asofdb
