#include "functions/resolve/expr_collation.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/expression/expression.h"
#include "planner/binder/query/query.h"
#include "planner/plan/plan_edit.h"

namespace asofdb {
namespace {

ColumnList copies_of(Binding& binding, const ColumnList& columns) {
  ColumnList copies;
  for (const ColumnId id : columns) {
    copies.push_back(binding.columns.add(binding.columns[id].type, binding.columns[id].name));
  }
  return copies;
}

PlanPtr row_with_subqueries(Binding& binding, const ColumnList& columns, const ExprList& row) {
  std::vector<Assignment> assignments;
  for (size_t i = 0; i < row.size(); ++i) assignments.push_back({columns[i], row[i]});
  return make_project(attach_deferred(binding, make_one_row(), row), std::move(assignments));
}

}  // namespace

PlanPtr make_values(Binding& binding, const ColumnList& columns, std::vector<ExprList> rows) {
  auto all = make_node<UnionAll>();
  all->columns = columns;
  Values* run = nullptr;
  for (ExprList& row : rows) {
    if (!needed_deferred(binding, row).empty()) {
      all->input_columns.push_back(copies_of(binding, columns));
      all->inputs.push_back(row_with_subqueries(binding, all->input_columns.back(), row));
      run = nullptr;
      continue;
    }
    if (!run) {
      run = all->inputs.emplace_back(make_node<Values>())->as<Values>();
      run->columns = all->input_columns.emplace_back(copies_of(binding, columns));
    }
    run->rows.push_back(std::move(row));
  }
  if (all->inputs.size() > 1) return all;
  if (run) {
    run->columns = columns;
  } else {
    auto& assignments = all->input()->as<Project>()->assignments;
    for (size_t i = 0; i < columns.size(); ++i) assignments[i].column = columns[i];
  }
  return std::move(all->input());
}

void require_row_length(const pg::Node& row, size_t length, size_t first_length) {
  if (length != first_length) {
    throw SqlError(SqlState::SyntaxError, "VALUES lists must all be the same length")
        .at(start_of(row.list().items(0)));
  }
}

BoundQuery bind_values(QueryScope& scope, const NodeList& rows) {
  Binding& binding = scope.binding;
  const Override in_values(scope.clause, clause::values);
  std::vector<ExprList> bound;
  bound.reserve(rows.size());
  for (const pg::Node& row : rows) {
    bound.push_back(bind_row_items(scope, row.list().items()));
    require_row_length(row, bound.back().size(), bound[0].size());
  }
  BoundQuery query;
  ColumnList columns;
  ExprList items(bound.size());
  for (size_t column = 0; column < bound[0].size(); ++column) {
    for (size_t row = 0; row < bound.size(); ++row) items[row] = std::move(bound[row][column]);
    const Type type = unify_types(binding, items, "VALUES");
    const DerivedCollation collation = column_collation(type, items);
    for (size_t row = 0; row < bound.size(); ++row) bound[row][column] = std::move(items[row]);
    std::string name = fmt::format("column{}", column + 1);
    columns.push_back(binding.columns.add(type, name, {}, collation));
    query.columns.push_back({columns.back(), std::move(name)});
  }
  query.plan = make_values(binding, columns, std::move(bound));
  return query;
}

}  // namespace asofdb
