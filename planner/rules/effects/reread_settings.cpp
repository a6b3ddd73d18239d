// current_setting is stable, so it is read once, while planning. In a statement that calls
// set_config it becomes volatile, and is read where it is written.

#include <memory>

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_effects.h"
#include "planner/rules/rules.h"

namespace asofdb {
namespace {

ExprPtr with_volatile_reads(const ExprPtr& expr) {
  return replace_parts(expr, [](const ExprPtr& part) -> ExprPtr {
    if (!part->function || part->function->state != SharedState::Settings ||
        part->function->volatility == Volatility::Volatile) {
      return nullptr;
    }
    auto function = std::make_shared<ScalarFunction>(*part->function);
    function->volatility = Volatility::Volatile;
    ExprList args;
    for (const ExprPtr& arg : part->args) args.push_back(with_volatile_reads(arg));
    return make_call(std::move(function), part->type, std::move(args));
  });
}

}  // namespace

bool reread_settings(RuleContext& context) {
  PlanNode& root = *context.plan.root;
  if (!plan_changes_settings(root)) return false;
  bool changed = false;
  edit_each_node(root, [&](PlanNode& node) {
    rewrite_exprs(node, [&](ExprPtr& expr) {
      const ExprPtr before = expr;
      expr = with_volatile_reads(before);
      changed = changed || expr != before;
    });
  });
  return changed;
}

}  // namespace asofdb
