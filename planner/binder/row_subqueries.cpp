#include "planner/binder/row_subqueries.h"

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/plan/plan_analysis.h"

namespace asofdb {
namespace {

// A scan that defines `columns` a second time. Once the plan over it is complete, `renamed` gives
// them ids of their own.
PlanPtr scan_as(Binding& binding, CteId cte, const std::string& name, const ColumnList& columns,
                ColumnMap& renamed) {
  auto scan = make_node<CteScan>();
  scan->cte = cte;
  scan->name = name;
  for (const ColumnId column : columns) {
    scan->columns.push_back({column, static_cast<uint32_t>(scan->columns.size())});
    renamed[column] = add_column_like(column, binding.columns);
  }
  return scan;
}

bool needs_subquery(const Binding& binding, const ExprPtr& expr) {
  return expr && !needed_deferred(binding, {expr}).empty();
}

}  // namespace

PlanPtr return_with_subqueries(Binding& binding, std::unique_ptr<Modify> modify,
                               std::vector<Assignment> returning) {
  ExprList values;
  ColumnSet read;
  for (const Assignment& assignment : returning) {
    values.push_back(assignment.expr);
    read.add_all(columns_behind(binding, assignment.expr));
  }
  ColumnList kept = modify->written_columns;
  for (const ColumnId column : output_columns(*modify->input())) kept.push_back(column);
  // One column stays in any case, since a write with none only counts its rows.
  const ColumnId first = kept.front();
  std::erase_if(kept, [&](ColumnId column) { return column != first && !read.contains(column); });
  for (const ColumnId column : kept) {
    modify->returning.push_back(
        {add_column_like(column, binding.columns), binding.columns.ref(column)});
  }

  auto with = make_node<WithCte>(std::move(modify), PlanPtr());
  with->cte = binding.cte_count++;
  with->name = "written";
  with->stored_columns = output_columns(*with->left());
  with->is_materialized = true;
  ColumnMap renamed;
  PlanPtr rows = scan_as(binding, with->cte, with->name, kept, renamed);
  const ExprPtr position = number_rows(rows, "position", binding.columns);
  rows = make_sort(attach_deferred(binding, std::move(rows), values), {{position}});
  with->right() = make_project(std::move(rows), std::move(returning));
  rename_columns(*with->right(), renamed);
  return with;
}

void attach_conflict_subqueries(Binding& binding, Modify& modify) {
  OnConflict& conflict = *modify.on_conflict;
  const ColumnId number = binding.columns.add(TypeId::Int4, "number");
  std::vector<Assignment> results = pass_through({number}, binding.columns);
  ExprList values;
  for (ExprPtr& value : conflict.updated_row) {
    if (!needs_subquery(binding, value)) continue;
    values.push_back(value);
    results.push_back({binding.add_column_for(value, "value"), value});
    value = binding.columns.ref(results.back().column);
  }
  if (values.empty() && !needs_subquery(binding, conflict.condition)) return;

  ColumnList pair = conflict.existing_columns;
  pair.insert(pair.end(), conflict.excluded_columns.begin(), conflict.excluded_columns.end());
  pair.push_back(number);
  conflict.pairs_cte = binding.cte_count++;
  ColumnMap renamed;
  PlanPtr rows = scan_as(binding, conflict.pairs_cte, "conflicts", pair, renamed);
  if (const ExprPtr condition = std::exchange(conflict.condition, nullptr)) {
    rows = filter_with_deferred(binding, std::move(rows), conjuncts_of(condition));
  }
  rows = make_project(attach_deferred(binding, std::move(rows), values), std::move(results));
  rename_columns(*rows, renamed);
  conflict.subquery_columns = output_columns(*rows);
  modify.inputs.push_back(std::move(rows));
}

}  // namespace asofdb
