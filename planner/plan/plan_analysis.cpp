#include "planner/plan/plan_analysis.h"

#include <algorithm>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/join_graph_node.h"
#include "planner/plan/modify_node.h"
#include "planner/plan/node_fields.h"
#include "planner/plan/time_join_node.h"

namespace asofdb {
namespace {

// The field visitors are written once, for changing nodes. The callers here only read.
PlanNode& for_reading(const PlanNode& node) {
  return const_cast<PlanNode&>(node);
}

void append_assigned(const PlanNode& node, ColumnList& out) {
  visit_assigned_ids(for_reading(node), [&](ColumnId& id) { out.push_back(id); });
}

bool yields_right_side(JoinType type) {
  return type != JoinType::Semi && type != JoinType::Anti && type != JoinType::Mark;
}

bool yields_input(const PlanNode& node, size_t index) {
  switch (node.kind) {
    case PlanKind::Project:
    case PlanKind::Aggregate:
    case PlanKind::UnionAll:
    case PlanKind::RecursiveUnion: return false;
    case PlanKind::WithCte: return index == 1;
    case PlanKind::JoinGraph: return yields_right_side(node.as<JoinGraph>()->relations[index].type);
    case PlanKind::Join:
    case PlanKind::TimeJoin: {
      const auto* join = node.as<Join>();
      const JoinType type = join ? join->type : node.as<TimeJoin>()->type;
      if (index == 1) return yields_right_side(type) && !node.as<WindowJoin>();
      return type != JoinType::RightSemi && type != JoinType::RightAnti;
    }
    case PlanKind::Scan:
    case PlanKind::FunctionScan:
    case PlanKind::Values:
    case PlanKind::Filter:
    case PlanKind::ExpandSets:
    case PlanKind::AssignUniqueId:
    case PlanKind::Window:
    case PlanKind::Sort:
    case PlanKind::LockRows:
    case PlanKind::Limit:
    case PlanKind::DistinctOn:
    case PlanKind::CteScan:
    case PlanKind::Modify: return true;
  }
  ASOFDB_UNREACHABLE();
}

void append_outputs(const PlanNode& node, ColumnList& out) {
  if (const auto* modify = node.as<Modify>()) {
    for (const Assignment& assignment : modify->returning) out.push_back(assignment.column);
    return;
  }
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (yields_input(node, i)) append_outputs(*node.inputs[i], out);
  }
  append_assigned(node, out);
  if (const auto* scan = node.as<Scan>()) out.resize(out.size() - scan->filter_columns.size());
}

void append_columns(const Expr& expr, ColumnList& out) {
  if (expr.is(ExprKind::Column)) out.push_back(expr.column);
  for (const ExprPtr& arg : expr.args) append_columns(*arg, out);
}

void append_read(const PlanNode& node, ColumnList& out) {
  for_each_expr(node, [&](const ExprPtr& expr) { append_columns(*expr, out); });
  visit_input_ids(for_reading(node), [&](ColumnId& id) { out.push_back(id); });
}

const std::vector<Assignment>* assignments_of(const PlanNode& node) {
  if (const auto* project = node.as<Project>()) return &project->assignments;
  if (const auto* aggregate = node.as<Aggregate>()) return &aggregate->keys;
  if (const auto* modify = node.as<Modify>()) return &modify->returning;
  return nullptr;
}

}  // namespace

void for_each_expr(const PlanNode& node, const std::function<void(const ExprPtr&)>& visit) {
  rewrite_exprs(for_reading(node), [&](ExprPtr& expr) { visit(expr); });
}

bool any_expr(const PlanNode& node, bool (*test)(const Expr&)) {
  bool found = false;
  for_each_expr(node, [&](const ExprPtr& expr) { found = found || test(*expr); });
  return found;
}

ExprList* conjuncts_in(PlanNode& node) {
  if (auto* scan = node.as<Scan>()) return &scan->filters;
  if (auto* filter = node.as<Filter>()) return &filter->conjuncts;
  if (auto* join = node.as<Join>()) return &join->conjuncts;
  return nullptr;
}

bool any_node(const PlanNode& node, const std::function<bool(const PlanNode&)>& test) {
  return test(node) || std::ranges::any_of(node.inputs, [&](const PlanPtr& input) {
           return any_node(*input, test);
         });
}

void for_each_node(const PlanNode& node, const std::function<void(const PlanNode&)>& visit) {
  visit(node);
  for (const PlanPtr& input : node.inputs) for_each_node(*input, visit);
}

void edit_each_node(PlanNode& node, const std::function<void(PlanNode&)>& visit) {
  visit(node);
  for (const PlanPtr& input : node.inputs) edit_each_node(*input, visit);
}

ColumnList output_columns(const PlanNode& node) {
  ColumnList columns;
  append_outputs(node, columns);
  return columns;
}

ColumnSet output_set(const PlanNode& node) {
  return ColumnSet(output_columns(node));
}

ColumnSet columns_read(const PlanNode& node) {
  ColumnList read;
  append_read(node, read);
  return ColumnSet(read);
}

bool passes_on(const Assignment& assignment) {
  return assignment.expr->is(ExprKind::Column) && assignment.expr->column == assignment.column;
}

ColumnList columns_defined(const PlanNode& node) {
  ColumnList defined;
  append_assigned(node, defined);
  if (const auto* assignments = assignments_of(node)) {
    ColumnList passed;
    for (const Assignment& assignment : *assignments) {
      if (passes_on(assignment)) passed.push_back(assignment.column);
    }
    const ColumnSet passed_set(passed);
    std::erase_if(defined, [&](ColumnId id) { return passed_set.contains(id); });
  }
  return defined;
}

ColumnSet free_columns(const PlanNode& node) {
  ColumnList read;
  ColumnList defined;
  for_each_node(node, [&](const PlanNode& part) {
    append_read(part, read);
    for (const ColumnId id : columns_defined(part)) defined.push_back(id);
  });
  ColumnSet free(read);
  free.remove_all(ColumnSet(defined));
  return free;
}

bool is_volatile_node(const PlanNode& node) {
  if (node.kind == PlanKind::Modify || node.kind == PlanKind::LockRows) return true;
  if (const auto* scan = node.as<Scan>(); scan && scan->sample) return true;
  if (const auto* sets = node.as<ExpandSets>()) {
    for (const SetCall& call : sets->calls) {
      if (call.function->volatility == Volatility::Volatile) return true;
    }
  }
  return any_expr(node, is_volatile);
}

bool is_volatile_plan(const PlanNode& node) {
  return any_node(node, is_volatile_node);
}

bool is_barrier(const PlanNode& node) {
  const auto* project = node.as<Project>();
  return project && project->is_barrier;
}

bool is_empty_relation(const PlanNode& node) {
  const auto* values = node.as<Values>();
  return values && values->rows.empty();
}

bool is_one_row(const PlanNode& node) {
  const auto* values = node.as<Values>();
  return values && values->rows.size() == 1 && values->columns.empty();
}

bool is_scalar_aggregate(const PlanNode& node) {
  const auto* aggregate = node.as<Aggregate>();
  return aggregate && aggregate->keys.empty() && aggregate->grouping_sets.empty();
}

}  // namespace asofdb
