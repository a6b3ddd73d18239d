#include "planner/simplify/simplify.h"

#include <algorithm>

#include "functions/check_cancellation.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/simplify/expr_traits.h"
#include "planner/simplify/simplify_parts.h"

namespace asofdb {
namespace {

ExprPtr simplify_as(const ExprPtr& expr, ExprUse use, const ResolveContext& context);

ExprUse use_of_argument(const Expr& expr, size_t index, ExprUse use) {
  if (expr.is(ExprKind::Prefilter) || expr.is(ExprKind::Recheck)) return use;
  if (expr.is(ExprKind::And) || expr.is(ExprKind::Or)) return use;
  if (!expr.is(ExprKind::Case)) return ExprUse::Value;
  const bool is_condition = index % 2 == 0 && index + 1 < expr.args.size();
  return is_condition ? ExprUse::Predicate : use;
}

ExprPtr simplify_arguments(const ExprPtr& expr, ExprUse use, const ResolveContext& context) {
  ExprList args;
  for (size_t i = 0; i < expr->args.size(); ++i) {
    if (expr->args[i]->args.empty() && !expr->args[i]->function) continue;
    ExprPtr arg = simplify_as(expr->args[i], use_of_argument(*expr, i, use), context);
    if (arg == expr->args[i]) continue;
    if (args.empty()) args = expr->args;
    args[i] = std::move(arg);
  }
  return args.empty() ? expr : with_args(*expr, std::move(args));
}

ExprPtr simplify_case(const ExprPtr& expr) {
  const ExprList& args = expr->args;
  ExprList kept;
  ExprPtr otherwise = args.back();
  for (size_t i = 0; i + 1 < args.size(); i += 2) {
    if (is_true_constant(*args[i])) {
      otherwise = args[i + 1];
      break;
    }
    if (!is_never_true(*args[i])) kept.insert(kept.end(), {args[i], args[i + 1]});
  }
  if (kept.empty()) return otherwise;
  kept.push_back(otherwise);
  return kept.size() == args.size() ? expr : with_args(*expr, std::move(kept));
}

ExprPtr simplify_coalesce(const ExprPtr& expr) {
  ExprList kept;
  for (const ExprPtr& arg : expr->args) {
    if (is_null_constant(*arg)) continue;
    kept.push_back(arg);
    if (arg->is(ExprKind::Constant)) break;
  }
  if (kept.size() <= 1) return kept.empty() ? expr->args[0] : kept[0];
  return kept.size() == expr->args.size() ? expr : with_args(*expr, std::move(kept));
}

// Resolved again for an array that has become a constant, `= ANY` gives a list that scans can test.
ExprPtr simplify_quantified(const ExprPtr& expr, const ResolveContext& context) {
  const bool is_all = expr->function->name == "<> ALL";
  if (!is_all && expr->function->name != "= ANY") return expr;
  if (!expr->args[1]->is(ExprKind::Constant)) return expr;
  const ExprPtr test =
      resolve_quantified(is_all ? "<>" : "=", is_all, expr->args[0], expr->args[1], context);
  return test->is(ExprKind::Call) ? expr : simplify_value(test, context);
}

ExprPtr simplify_call(const ExprPtr& expr, const ResolveContext& context) {
  const auto is_null = [](const ExprPtr& arg) { return is_null_constant(*arg); };
  if (expr->function->is_strict && std::ranges::any_of(expr->args, is_null) &&
      !is_volatile(*expr)) {
    return make_constant(Value::null(expr->type));
  }
  return simplify_quantified(expr, context);
}

ExprPtr simplify_node(const ExprPtr& expr, ExprUse use, const ResolveContext& context) {
  switch (expr->kind) {
    case ExprKind::Call:
    case ExprKind::Cast: return simplify_call(expr, context);
    case ExprKind::Compare: return simplify_comparison(expr, use, context);
    case ExprKind::In: return simplify_in_list(expr, context);
    case ExprKind::And: return simplify_and(expr, use);
    case ExprKind::Or: return simplify_or(expr, use);
    case ExprKind::Case: return simplify_case(expr);
    case ExprKind::Coalesce: return simplify_coalesce(expr);
    case ExprKind::Prefilter:
    case ExprKind::Recheck: return may_raise(*expr) ? expr : expr->args[0];
    case ExprKind::Not: {
      const ExprPtr pushed = push_negation(*expr->args[0]);
      return pushed ? simplify_as(pushed, use, context) : expr;
    }
    default: return expr;
  }
}

ExprPtr simplify_as(const ExprPtr& original, ExprUse use, const ResolveContext& context) {
  if (original->args.empty() && !original->function) return original;
  const ExprPtr expr = simplify_arguments(original, use, context);
  const auto is_constant = [](const ExprPtr& arg) { return arg->is(ExprKind::Constant); };
  if (std::ranges::all_of(expr->args, is_constant)) {
    if (auto value = try_evaluate(expr, context)) return make_constant(*std::move(value));
  }
  return simplify_node(expr, use, context);
}

// A null pointer if that changes nothing, or nothing can be concluded.
ExprPtr with_nulls(const ExprPtr& expr, const ColumnSet& columns) {
  ExprPtr nulled = replace_parts(expr, [&](const ExprPtr& part) -> ExprPtr {
    const bool is_null = part->is(ExprKind::Column) && columns.contains(part->column);
    return is_null ? make_constant(Value::null(part->type)) : nullptr;
  });
  return nulled == expr || is_volatile(*expr) ? nullptr : nulled;
}

}  // namespace

ExprPtr simplify_value(const ExprPtr& expr, const ResolveContext& context) {
  return simplify_as(expr, ExprUse::Value, context);
}

ExprPtr simplify_predicate(const ExprPtr& expr, const ResolveContext& context) {
  return simplify_as(expr, ExprUse::Predicate, context);
}

ExprList simplify_conjuncts(const ExprList& conjuncts, const ResolveContext& context) {
  if (conjuncts.empty()) return {};
  const ExprPtr all = simplify_predicate(make_and(conjuncts), context);
  if (is_true_constant(*all)) return {};
  return conjuncts_of(is_null_constant(*all) ? make_bool(false) : all);
}

std::optional<Value> try_evaluate(const ExprPtr& expr, const ResolveContext& context) {
  if (expr->is(ExprKind::Constant)) return expr->value;
  const auto is_unknown = [&](const Expr& part) {
    const bool is_stable = part.function && part.function->volatility == Volatility::Stable;
    return part.is(ExprKind::Column) || part.is(ExprKind::Parameter) ||
           (is_stable && !context.folds_stable_calls);
  };
  if (any_part(*expr, is_unknown) || is_volatile(*expr)) return std::nullopt;
  try {
    return evaluate_constant(expr, context.function_context).retyped(expr->type);
  } catch (const SqlError& error) {
    check_cancellation(context.function_context);
    if (error.state() == SqlState::OutOfMemory) throw;
    return std::nullopt;
  }
}

bool rejects_nulls(const ExprPtr& predicate, const ColumnSet& columns,
                   const ResolveContext& context) {
  const ExprPtr nulled = with_nulls(predicate, columns);
  return nulled && is_never_true(*simplify_predicate(nulled, context));
}

bool is_null_for_nulls(const ExprPtr& expr, const ColumnSet& columns,
                       const ResolveContext& context) {
  const ExprPtr nulled = with_nulls(expr, columns);
  return is_null_constant(nulled ? *simplify_value(nulled, context) : *expr);
}

}  // namespace asofdb
