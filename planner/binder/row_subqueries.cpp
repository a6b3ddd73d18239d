#include "planner/binder/row_subqueries.h"

#include "functions/expr/expr_analysis.h"
#include "planner/binder/expression/deferred.h"
#include "planner/binder/query/policies.h"
#include "planner/binder/write_policies.h"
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
  const bool has_policies = has_active_policies(binding, *modify.table);
  if (!has_policies && !needs_subquery(binding, conflict.condition) &&
      needed_deferred(binding, conflict.updated_row).empty()) {
    return;
  }
  const ColumnId number = binding.columns.add(TypeId::Int4, "number");
  ColumnList pair = conflict.existing_columns;
  pair.insert(pair.end(), conflict.excluded_columns.begin(), conflict.excluded_columns.end());
  pair.push_back(number);
  conflict.pairs_cte = binding.cte_count++;
  ColumnMap renamed;
  PlanPtr rows = scan_as(binding, conflict.pairs_cte, "conflicts", pair, renamed);
  if (const ExprPtr condition = std::exchange(conflict.condition, nullptr)) {
    rows = filter_with_deferred(binding, std::move(rows), conjuncts_of(condition));
  }
  if (has_policies) rows = check_conflict_policies(binding, std::move(rows), modify);
  std::vector<Assignment> results = pass_through({number}, binding.columns);
  ExprList values;
  const ColumnSet given(pair);
  for (ExprPtr& value : conflict.updated_row) {
    if (given.contains_all(columns_of(*value))) continue;
    values.push_back(value);
    results.push_back({binding.add_column_for(value, "value"), value});
    value = binding.columns.ref(results.back().column);
  }
  rows = make_project(attach_deferred(binding, std::move(rows), values), std::move(results));
  rename_columns(*rows, renamed);
  conflict.subquery_columns = output_columns(*rows);
  modify.inputs.push_back(std::move(rows));
}

}  // namespace asofdb
