#include "server/session/kept_plan.h"

#include <algorithm>

#include "common/memory/memory_budget.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/simplify/expr_traits.h"
#include "server/session/session_memory.h"

namespace asofdb {

namespace {

bool has_parameter(const ExprPtr& expr) {
  return any_part(*expr, [](const Expr& part) { return part.is(ExprKind::Parameter); });
}

// Given a parameter's value, the optimizer might drop a part that fails or has an effect: the other
// side of an AND, say, or the other argument of a strict function.
bool may_lose_a_part(const Expr& expr) {
  const auto with_parameters = std::ranges::count_if(expr.args, has_parameter);
  if (with_parameters == 0) return false;
  return std::ranges::any_of(expr.args, [&](const ExprPtr& arg) {
    const bool is_beside_one = with_parameters > (has_parameter(arg) ? 1 : 0);
    return (is_beside_one && !is_harmless(*arg)) || may_lose_a_part(*arg);
  });
}

bool needs_no_planning(const PlanNode& insert) {
  const PlanNode& rows = insert.input();
  const bool is_plain = rows.as<Values>() || (rows.as<Project>() && is_one_row(rows.input()));
  return is_plain && !any_expr(insert, may_lose_a_part) && !any_expr(rows, may_lose_a_part);
}

}  // namespace

std::shared_ptr<const BoundStatement> KeptPlan::get(Circumstances now,
                                                    const std::function<BoundStatement()>& bind) {
  if (is_unsuitable_) return nullptr;
  if (bound_ && catalog_.lock() == now.catalog && settings_.lock() == now.settings) return bound_;
  bound_.reset();
  auto bound = std::make_shared<const BoundStatement>(bind());
  is_unsuitable_ = bound->is_momentary || !needs_no_planning(*bound->plan.root);
  if (is_unsuitable_) return nullptr;
  keep(bound, now);
  return bound;
}

void KeptPlan::keep(std::shared_ptr<const BoundStatement> bound, Circumstances now) {
  const size_t bytes = plan_bytes(bound->plan);
  if (memory_.used() + bytes > budget::kept_plans.of(memory_.limit())) return;
  const auto charge = std::make_shared<MemoryCharge>(memory_);
  try {
    charge->add(bytes);
  } catch (const SqlError&) {
    return;
  }
  bound_ = with_charge(std::move(bound), charge);
  catalog_ = now.catalog;
  settings_ = now.settings;
}

std::shared_ptr<const Plan> plan_with_values(const std::shared_ptr<const BoundStatement>& bound,
                                             std::span<const Value> values) {
  const Plan& general = bound->plan;
  if (values.empty()) return {bound, &general};
  const std::function constant_for = [&](const ExprPtr& part) -> ExprPtr {
    if (!part->is(ExprKind::Parameter)) return nullptr;
    const Value& value = values[part->column - 1];
    ASOFDB_CHECK(value.type() == part->type);
    return make_constant(value, part->offset);
  };
  const std::function fill_in = [&](ExprPtr& expr) { expr = replace_parts(expr, constant_for); };
  auto plan = std::make_shared<Plan>(copy_plan(*general.root), general.columns, general.result);
  edit_each_node(*plan->root, [&](PlanNode& node) { rewrite_exprs(node, fill_in); });
  return plan;
}

}  // namespace asofdb
