#include "planner/views/repeatable_query.h"

#include <algorithm>

#include "common/types/object_reference.h"
#include "functions/expr/expr_analysis.h"
#include "functions/registry/function_registry.h"
#include "functions/resolve.h"
#include "planner/plan/plan_analysis.h"
#include "planner/views/view_shape.h"

namespace asofdb {
namespace {

bool reads_the_clock(const Expr& call) {
  const ScalarFunction& function = *call.function;
  if (function.state == SharedState::Clock) return true;
  return function.volatility == Volatility::Stable && call.is(ExprKind::Call) &&
         builtin_functions().scalars().contains(function.name) &&
         (call.args.empty() || (function.name == "age" && call.args.size() == 1));
}

// The stable functions of the lowest layer read only settings, unless they name objects. Those of
// the layers above read the catalog or the session.
bool reads_the_session(const Expr& call, const FunctionRegistry& all) {
  const ScalarFunction& function = *call.function;
  if (function.volatility != Volatility::Stable) return false;
  const bool names_objects = std::ranges::any_of(
      call.args, [](const ExprPtr& arg) { return refers_to_objects(arg->type); });
  return names_objects || refers_to_objects(call.type) ||
         (call.is(ExprKind::Call) && all.scalars().contains(function.name) &&
          !builtin_functions().scalars().contains(function.name));
}

void require_repeatable_calls(const Expr& expr, const IncrementalView& view) {
  for (const ExprPtr& arg : expr.args) require_repeatable_calls(*arg, view);
  if (!expr.function) return;
  const auto refusal = [&](std::string_view fault) {
    const std::string what = expr.is(ExprKind::Cast)
                                 ? fmt::format("A cast to {}", expr.type.sql_name())
                                 : fmt::format("Function {}", expr.function->name);
    return cannot_be_incremental(*view.table, fmt::format("{} {}.", what, fault))
        .with_hint("Leave it out of the view, and use it in the queries that read the view.");
  };
  if (reads_the_clock(expr)) throw refusal("depends on the clock");
  if (expr.function->volatility == Volatility::Volatile) throw refusal("is volatile");
  if (reads_the_session(expr, view.functions))
    throw refusal("depends on the session or the catalog");
}

void require_repeatable_node(const PlanNode& node, const IncrementalView& view) {
  for_each_expr(node, [&](const ExprPtr& expr) { require_repeatable_calls(*expr, view); });
  const auto refuse = [&](std::string reason) {
    throw cannot_be_incremental(*view.table, std::move(reason));
  };
  if (const auto* scan = node.as<FunctionScan>(); scan && !IncrementalView::read_by(node)) {
    refuse(fmt::format("It reads \"{}\", whose changes are not known.", scan->name));
  }
  if (const auto* scan = node.as<Scan>(); scan && scan->sample) refuse("It has TABLESAMPLE.");
  if (const auto* scan = node.as<Scan>(); scan && scan->table->is_partitioned()) {
    refuse(fmt::format("It reads partitioned table \"{}\".", scan->name));
  }
  if (node.kind == PlanKind::LockRows || node.kind == PlanKind::Modify) {
    refuse("It locks or changes rows.");
  }
  if (const auto* sets = node.as<ExpandSets>()) {
    for (const SetCall& call : sets->calls) {
      if (builtin_functions().set_functions().contains(call.function->name)) continue;
      refuse(
          fmt::format("Function {} depends on the session or the catalog.", call.function->name));
    }
  }
  if (is_barrier(node)) refuse("Row security hides rows of one of its tables from its owner.");
  if (is_volatile_node(node)) refuse("It calls a volatile function.");
}

}  // namespace

void require_repeatable_query(const IncrementalView& view) {
  for_each_node(*view.query.root,
                [&](const PlanNode& node) { require_repeatable_node(node, view); });
}

}  // namespace asofdb
