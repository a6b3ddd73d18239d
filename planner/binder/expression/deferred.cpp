#include "planner/binder/expression/deferred.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/window_node.h"
#include "planner/properties/failures.h"

namespace asofdb {
namespace {

// In parts, counting shared ones at each use.
constexpr size_t max_copied_size = 2000;
constexpr size_t max_unshared_size = 1'000'000;

bool is_larger_than(const Expr& expr, size_t limit) {
  size_t size = 0;
  return any_part(expr, [&](const Expr&) { return ++size > limit; });
}

ExprList operands_of(const PlanNode& node) {
  ExprList operands;
  for_each_expr(node, [&](const ExprPtr& operand) { operands.push_back(operand); });
  return operands;
}

void collect_deferred(const Binding& binding, const Expr& expr,
                      std::unordered_set<const DeferredNode*>& seen,
                      std::vector<DeferredNode*>& found) {
  for (const ExprPtr& arg : expr.args) collect_deferred(binding, *arg, seen, found);
  if (!expr.is(ExprKind::Column)) return;
  const auto entry = binding.deferred.find(expr.column);
  if (entry == binding.deferred.end()) return;
  DeferredNode& deferred = *entry->second;
  if (!deferred.node || !seen.insert(&deferred).second) return;
  for (const ExprPtr& operand : operands_of(*deferred.node)) {
    collect_deferred(binding, *operand, seen, found);
  }
  for (const ExprPtr& argument : deferred.arguments)
    collect_deferred(binding, *argument, seen, found);
  found.push_back(&deferred);
}

std::vector<DeferredNode*> of_kind(const std::vector<DeferredNode*>& all, PlanKind kind) {
  std::vector<DeferredNode*> chosen;
  for (DeferredNode* deferred : all) {
    if (deferred->node && deferred->node->kind == kind) chosen.push_back(deferred);
  }
  return chosen;
}

PlanPtr attach_operands(Binding& binding, PlanPtr input, const std::vector<DeferredNode*>& nodes) {
  ExprList operands;
  for (const DeferredNode* deferred : nodes) {
    for_each_expr(*deferred->node, [&](const ExprPtr& operand) { operands.push_back(operand); });
  }
  return attach_deferred(binding, std::move(input), operands);
}

bool same_partitions_and_order(const Window& a, const Window& b) {
  const auto same = [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); };
  const auto same_key = [&](const SortKey& x, const SortKey& y) {
    return same(x.expr, y.expr) && x.descending == y.descending && x.nulls_first == y.nulls_first;
  };
  return std::ranges::equal(a.partition_keys, b.partition_keys, same) &&
         std::ranges::equal(a.order, b.order, same_key);
}

PlanPtr attach_windows(Binding& binding, PlanPtr input, const std::vector<DeferredNode*>& windows) {
  input = attach_operands(binding, std::move(input), windows);
  std::vector<Window*> attached;
  for (DeferredNode* deferred : windows) {
    PlanPtr node = std::move(deferred->node);
    Window& window = *node->as<Window>();
    const auto same = std::ranges::find_if(
        attached, [&](const Window* other) { return same_partitions_and_order(*other, window); });
    if (same != attached.end()) {
      (*same)->calls.push_back(std::move(window.calls[0]));
      continue;
    }
    attached.push_back(&window);
    window.input() = std::move(input);
    input = std::move(node);
  }
  return input;
}

// Calls advance in lockstep with those that are nested as deeply.
PlanPtr attach_set_calls(Binding& binding, PlanPtr input, const std::vector<DeferredNode*>& calls) {
  std::map<const DeferredNode*, size_t> level_of;
  std::map<size_t, std::vector<DeferredNode*>> levels;
  for (DeferredNode* call : calls) {
    size_t level = 0;
    for (const DeferredNode* inner :
         of_kind(needed_deferred(binding, operands_of(*call->node)), PlanKind::ExpandSets)) {
      level = std::max(level, level_of[inner] + 1);
    }
    level_of[call] = level;
    levels[level].push_back(call);
  }
  for (const auto& [level, together] : levels) {
    auto expand = make_node<ExpandSets>(attach_operands(binding, std::move(input), together));
    for (DeferredNode* call : together) {
      expand->calls.push_back(std::move(call->node->as<ExpandSets>()->calls[0]));
      call->node.reset();
    }
    input = std::move(expand);
  }
  return input;
}

PlanPtr attach_one(Binding& binding, PlanPtr input, PlanPtr node) {
  if (auto* project = node->as<Project>()) {
    return extend_with(std::move(input), std::move(project->assignments), binding.columns);
  }
  Join& join = *node->as<Join>();
  const ColumnSet outer = free_columns(*join.right());
  join.is_dependent = !outer.empty() && outer.intersects(output_set(*input));
  join.left() = std::move(input);
  return node;
}

ExprPtr guard_of(std::span<const BranchGuard> guards) {
  if (guards.empty()) return nullptr;
  if (guards.size() == 1 && guards[0].kind == BranchGuard::Kind::IsTrue) return *guards[0].operand;
  // A CASE rather than an AND, since an earlier guard may protect a later one.
  ExprList branches;
  for (const BranchGuard& guard : guards) {
    const ExprPtr& operand = *guard.operand;
    switch (guard.kind) {
      case BranchGuard::Kind::IsTrue:
        branches.push_back(make_compare(CompareOp::Distinct, operand, make_bool(true)));
        break;
      case BranchGuard::Kind::IsNotTrue: branches.push_back(operand); break;
      case BranchGuard::Kind::IsNull: branches.push_back(make_is_not_null(operand)); break;
    }
    branches.push_back(make_bool(false));
  }
  branches.push_back(make_bool(true));
  return make_case(std::move(branches));
}

bool must_compute_once(const QueryScope& scope, const Expr& expr) {
  if (scope.clause.has_input) return is_larger_than(expr, max_copied_size) || is_volatile(expr);
  if (is_larger_than(expr, max_unshared_size)) {
    throw SqlError(SqlState::StatementTooComplex, "expression is too complex for {}",
                   scope.clause.name);
  }
  return false;
}

ExprPtr compute_once(Binding& binding, ExprPtr expr, const ExprPtr& guard) {
  const ColumnId column = binding.add_column_for(expr, "value");
  if (guard) expr = make_case({guard, expr, make_constant(Value::null(expr->type))});
  auto project = make_node<Project>(PlanPtr());
  project->assignments.push_back({column, std::move(expr)});
  binding.defer(std::move(project), {column});
  return binding.columns.ref(column);
}

bool has_failing_subquery(const Binding& binding, const ExprPtr& expr) {
  return std::ranges::any_of(needed_deferred(binding, {expr}), [](const DeferredNode* deferred) {
    const auto* join = deferred->node->as<Join>();
    return join && subquery_may_raise(*join);
  });
}

}  // namespace

std::vector<DeferredNode*> needed_deferred(const Binding& binding, const ExprList& exprs) {
  std::vector<DeferredNode*> found;
  if (binding.deferred.empty()) return found;
  std::unordered_set<const DeferredNode*> seen;
  for (const ExprPtr& expr : exprs) collect_deferred(binding, *expr, seen, found);
  return found;
}

ColumnSet columns_behind(const Binding& binding, const ExprPtr& expr) {
  ColumnSet columns = columns_of(*expr);
  for (const DeferredNode* deferred : needed_deferred(binding, {expr})) {
    const PlanNode& node = *deferred->node;
    for_each_expr(node, [&](const ExprPtr& operand) { add_columns_of(*operand, columns); });
    if (node.kind == PlanKind::Join) columns.add_all(free_columns(node.right()));
  }
  return columns;
}

PlanPtr attach_deferred(Binding& binding, PlanPtr input, const ExprList& exprs) {
  const std::vector<DeferredNode*> needed = needed_deferred(binding, exprs);
  if (needed.empty()) return input;
  // Windows must see the rows before set-returning functions multiply them.
  input = attach_windows(binding, std::move(input), of_kind(needed, PlanKind::Window));
  input = attach_set_calls(binding, std::move(input), of_kind(needed, PlanKind::ExpandSets));
  for (DeferredNode* deferred : needed) {
    if (deferred->node) input = attach_one(binding, std::move(input), std::move(deferred->node));
  }
  return input;
}

PlanPtr filter_with_deferred(Binding& binding, PlanPtr input, const ExprList& conjuncts) {
  ExprList plain;
  ExprList with_subqueries;
  for (const ExprPtr& conjunct : conjuncts) {
    (needed_deferred(binding, {conjunct}).empty() ? plain : with_subqueries).push_back(conjunct);
  }
  input = make_filter(std::move(input), std::move(plain));
  std::ranges::stable_partition(with_subqueries, [&](const ExprPtr& conjunct) {
    return !has_failing_subquery(binding, conjunct);
  });
  for (const ExprPtr& conjunct : with_subqueries) {
    input = make_filter(attach_deferred(binding, std::move(input), {conjunct}), {conjunct});
  }
  return input;
}

ExprPtr reusable(QueryScope& scope, ExprPtr expr) {
  if (!must_compute_once(scope, *expr)) return expr;
  return compute_once(scope.binding, std::move(expr), guard_condition(scope));
}

ExprPtr guard_condition(QueryScope& scope) {
  const std::span<const BranchGuard> guards = scope.guards;
  for (size_t i = 0; i < guards.size(); ++i) {
    ExprPtr& operand = *guards[i].operand;
    if (must_compute_once(scope, *operand)) {
      operand = compute_once(scope.binding, operand, guard_of(guards.first(i)));
    }
  }
  return guard_of(guards);
}

void guard_by_other_operands(Binding& binding, const ExprList& operands, ColumnId stand_in) {
  ExprList known;
  ExprList waiting;
  for (const ExprPtr& operand : operands) {
    if (!needed_deferred(binding, {operand}).empty()) {
      waiting.push_back(operand);
    } else if (!is_volatile(*operand)) {
      known.push_back(operand);
    }
  }
  std::ranges::stable_partition(
      waiting, [&](const ExprPtr& operand) { return !has_failing_subquery(binding, operand); });
  for (const ExprPtr& operand : waiting) {
    const ExprPtr guard =
        known.empty() ? make_bool(true)
                      : make_compare(CompareOp::Distinct, make_and(known), make_bool(false));
    for (DeferredNode* deferred : needed_deferred(binding, {operand})) {
      rewrite_exprs(*deferred->node,
                    [&](ExprPtr& expr) { expr = substitute(expr, {{stand_in, guard}}); });
    }
    if (!is_volatile(*operand)) known.push_back(operand);
  }
}

}  // namespace asofdb
