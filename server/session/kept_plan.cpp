#include "server/session/kept_plan.h"

#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "server/session/session_memory.h"

namespace asofdb {

namespace {

bool needs_planning(const PlanNode& node) {
  return node.kind != PlanKind::Modify && node.kind != PlanKind::Project &&
         node.kind != PlanKind::Values;
}

}  // namespace

std::shared_ptr<const BoundStatement> KeptPlan::get(Circumstances now,
                                                    const std::function<BoundStatement()>& bind) {
  if (is_unsuitable_) return nullptr;
  if (bound_ && catalog_.lock() == now.catalog && settings_.lock() == now.settings) return bound_;
  bound_.reset();
  auto bound = std::make_shared<const BoundStatement>(bind());
  is_unsuitable_ = bound->is_momentary || any_node(*bound->plan.root, needs_planning);
  if (is_unsuitable_) return nullptr;
  keep(bound, now);
  return bound;
}

// Plans are only a saving, so they leave half of the pool to the statements themselves.
void KeptPlan::keep(std::shared_ptr<const BoundStatement> bound, Circumstances now) {
  const size_t bytes = plan_bytes(bound->plan);
  if (memory_.used() + bytes > memory_.limit() / 2) return;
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
