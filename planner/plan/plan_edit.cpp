#include "planner/plan/plan_edit.h"

#include <utility>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/node_fields.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/window_node.h"
#include "planner/simplify/expr_traits.h"

namespace asofdb {

PlanPtr make_filter(PlanPtr input, ExprList conjuncts) {
  if (conjuncts.empty()) return input;
  // Merging into a volatile filter would change the rows for which it is called.
  if (auto* filter = input->as<Filter>(); filter && !is_volatile_node(*filter)) {
    filter->conjuncts.insert(filter->conjuncts.end(), conjuncts.begin(), conjuncts.end());
    return input;
  }
  auto filter = make_node<Filter>(std::move(input));
  filter->conjuncts = std::move(conjuncts);
  return filter;
}

PlanPtr make_project(PlanPtr input, std::vector<Assignment> assignments) {
  auto project = make_node<Project>(std::move(input));
  project->assignments = std::move(assignments);
  return project;
}

PlanPtr extend_with(PlanPtr input, std::vector<Assignment> added, const ColumnTable& columns) {
  if (added.empty()) return input;
  std::vector<Assignment> assignments = pass_through(output_columns(*input), columns);
  for (Assignment& assignment : added) assignments.push_back(std::move(assignment));
  return make_project(std::move(input), std::move(assignments));
}

PlanPtr make_barrier(PlanPtr input, const ColumnTable& columns) {
  auto barrier = make_node<Project>(std::move(input));
  barrier->assignments = pass_through(output_columns(*barrier->input()), columns);
  barrier->is_barrier = true;
  return barrier;
}

std::vector<Assignment> pass_through(const ColumnList& ids, const ColumnTable& columns) {
  std::vector<Assignment> assignments;
  assignments.reserve(ids.size());
  for (const ColumnId id : ids) assignments.push_back({id, columns.ref(id)});
  return assignments;
}

void pass_on(Project& project, const ColumnList& ids, const ColumnTable& columns) {
  const ColumnSet yielded = output_set(project);
  for (const ColumnId id : ids) {
    if (!yielded.contains(id)) project.assignments.push_back({id, columns.ref(id)});
  }
}

std::unique_ptr<Join> make_join(JoinType type, PlanPtr left, PlanPtr right, ExprList conjuncts) {
  auto join = make_node<Join>(std::move(left), std::move(right));
  join->type = type;
  join->conjuncts = std::move(conjuncts);
  return join;
}

PlanPtr make_empty(ColumnList ids) {
  auto values = make_node<Values>();
  values->columns = std::move(ids);
  return values;
}

PlanPtr make_one_row() {
  auto values = make_node<Values>();
  values->rows.emplace_back();
  return values;
}

PlanPtr make_sort(PlanPtr input, std::vector<SortKey> keys) {
  if (keys.empty()) return input;
  auto sort = make_node<Sort>(std::move(input));
  sort->keys = std::move(keys);
  return sort;
}

ExprPtr number_rows(PlanPtr& input, std::string name, ColumnTable& columns) {
  const ColumnId id = columns.add(TypeId::Int8, std::move(name));
  input = make_node<AssignUniqueId>(std::move(input));
  input->as<AssignUniqueId>()->column = id;
  return columns.ref(id);
}

ExprPtr number_rows_within(PlanPtr& input, ExprList partition_keys, std::vector<SortKey> order,
                           ColumnTable& columns) {
  const ColumnId id = columns.add(TypeId::Int8, "row_number");
  auto window = make_node<Window>(std::move(input));
  window->partition_keys = std::move(partition_keys);
  window->order = std::move(order);
  window->calls.push_back({.column = id, .function = WindowFunction::RowNumber});
  input = std::move(window);
  return columns.ref(id);
}

PlanPtr keep_first_rows(PlanPtr input, ExprList partition_keys, std::vector<SortKey> order,
                        ColumnTable& columns) {
  const ExprPtr number =
      number_rows_within(input, std::move(partition_keys), std::move(order), columns);
  return make_filter(std::move(input),
                     {make_compare(CompareOp::Equal, number, make_constant(Value::int8(1)))});
}

ExprPtr rename_columns(const ExprPtr& expr, const ColumnMap& renamed) {
  return replace_parts(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is(ExprKind::Column)) return nullptr;
    const auto found = renamed.find(part->column);
    return found == renamed.end() ? part : make_column(found->second, part->type);
  });
}

ExprPtr substitute(const ExprPtr& expr, const Substitution& replacements) {
  return replace_parts(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is(ExprKind::Column)) return nullptr;
    const auto found = replacements.find(part->column);
    return found == replacements.end() ? part : found->second;
  });
}

bool substitute_in_node(PlanNode& node, const Substitution& replacements) {
  ExprList substituted;
  bool fits = true;
  for_each_expr(node, [&](const ExprPtr& expr) {
    substituted.push_back(substitute(expr, replacements));
    const size_t parts = part_count(*substituted.back());
    fits = fits && (parts <= max_substituted_parts || parts <= part_count(*expr));
  });
  size_t next = 0;
  if (fits) rewrite_exprs(node, [&](ExprPtr& expr) { expr = std::move(substituted[next++]); });
  return fits;
}

void rename_in_node(PlanNode& node, const ColumnMap& renamed) {
  const IdVisitor rename = [&](ColumnId& id) {
    if (const auto found = renamed.find(id); found != renamed.end()) id = found->second;
  };
  visit_assigned_ids(node, rename);
  visit_input_ids(node, rename);
  rewrite_exprs(node, [&](ExprPtr& expr) { expr = rename_columns(expr, renamed); });
}

void rename_columns(PlanNode& root, const ColumnMap& renamed) {
  edit_each_node(root, [&](PlanNode& node) { rename_in_node(node, renamed); });
}

ColumnId add_column_like(ColumnId model, ColumnTable& columns) {
  ColumnInfo info = columns[model];
  return columns.add(info.type, std::move(info.name), std::move(info.relation), info.collation);
}

PlanPtr copy_plan(const PlanNode& root) {
  PlanPtr copy = copy_node(root);
  for (const PlanPtr& input : root.inputs) copy->inputs.push_back(copy_plan(*input));
  return copy;
}

PlanPtr clone_plan(const PlanNode& root, ColumnTable& columns, ColumnMap& renamed) {
  for_each_node(root, [&](const PlanNode& node) {
    for (const ColumnId id : columns_defined(node)) renamed[id] = add_column_like(id, columns);
  });
  PlanPtr copy = copy_plan(root);
  rename_columns(*copy, renamed);
  return copy;
}

}  // namespace asofdb
