#include "functions/expr/side_effects.h"

#include <algorithm>
#include <memory>
#include <unordered_map>

namespace asofdb {
namespace {

using FunctionCopies = std::unordered_map<const ScalarFunction*, ScalarFunctionPtr>;

ExprPtr copy_volatile_calls(const ExprPtr& expr, FunctionCopies& copies) {
  ExprList args;
  for (const ExprPtr& arg : expr->args) args.push_back(copy_volatile_calls(arg, copies));
  if (!calls_volatile(*expr)) return args == expr->args ? expr : with_args(*expr, std::move(args));
  ScalarFunctionPtr& copy = copies[expr->function.get()];
  if (!copy) copy = std::make_shared<ScalarFunction>(*expr->function);
  return make_call(copy, expr->type, std::move(args));
}

std::optional<int64_t> sequence_named_by(const Expr& call) {
  if (call.function->state != SharedState::Sequences || call.args.empty()) return std::nullopt;
  const Expr& name = *call.args[0];
  if (!name.is(ExprKind::Constant) || name.value.is_null()) return std::nullopt;
  return static_cast<int64_t>(name.value.as_integer());
}

}  // namespace

bool calls_volatile(const Expr& expr) {
  return expr.function && expr.function->volatility == Volatility::Volatile;
}

ExprPtr with_own_calls(const ExprPtr& expr) {
  FunctionCopies copies;
  return copy_volatile_calls(expr, copies);
}

SideEffects::SideEffects(const ExprList& exprs) {
  for (const ExprPtr& expr : exprs) add(*expr);
}

void SideEffects::add(const Expr& expr) {
  for (const ExprPtr& arg : expr.args) add(*arg);
  if (!calls_volatile(expr) || expr.function->state == SharedState::None) return;
  const Access access{expr.function->state, sequence_named_by(expr), expr.function->changes_state};
  depends_on_order_ = depends_on_order_ || conflicts_with(access);
  note(access);
}

void SideEffects::add(const SideEffects& other) {
  const auto conflicts = [&](const Access& access) { return conflicts_with(access); };
  depends_on_order_ = depends_on_order_ || other.depends_on_order_ ||
                      std::ranges::any_of(other.accesses_, conflicts);
  for (const Access& access : other.accesses_) note(access);
}

bool SideEffects::changes_state() const {
  return std::ranges::any_of(accesses_, &Access::changes);
}

bool SideEffects::conflicts_with(const Access& access) const {
  return std::ranges::any_of(accesses_, [&](const Access& known) {
    const bool are_apart = known.sequence && access.sequence && known.sequence != access.sequence;
    return known.state == access.state && (known.changes || access.changes) && !are_apart;
  });
}

void SideEffects::note(const Access& access) {
  if (std::ranges::count(accesses_, access) == 0) accesses_.push_back(access);
}

}  // namespace asofdb
