#include "planner/generic_plan.h"

#include "functions/asof/asof_distance.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/plan_analysis.h"
#include "planner/plan/plan_edit.h"
#include "planner/plan/plan_effects.h"
#include "planner/simplify/expr_numbering.h"
#include "planner/simplify/simplify.h"

namespace asofdb {
namespace {

// How often an expression's value may change, from least to most.
enum class Variation : uint8_t { Never, ByExecution, ByRow };

Variation own_variation(const Expr& expr) {
  const Volatility volatility = expr.function ? expr.function->volatility : Volatility::Immutable;
  if (expr.is(ExprKind::Column) || volatility == Volatility::Volatile) return Variation::ByRow;
  return expr.is(ExprKind::Parameter) || volatility == Volatility::Stable ? Variation::ByExecution
                                                                          : Variation::Never;
}

// Replaces the largest parts that vary only by execution with numbered arguments. An argument
// cannot fail, so the rules move and copy it as freely as the constant that it will be.
class ArgumentExtractor {
 public:
  void extract_from(ExprPtr& expr) {
    if (extract_inside(expr) == Variation::ByExecution) expr = argument_for(expr);
  }

  ExprList arguments() const {
    ExprList all;
    for (size_t i = 0; i < numbering_.size(); ++i) all.push_back(numbering_[i]);
    return all;
  }

 private:
  ExprPtr argument_for(const ExprPtr& expr) {
    return make_parameter(numbering_.number_of(expr) + 1, expr->type, expr->offset);
  }

  // Changes the expression only if it varies by row.
  Variation extract_inside(ExprPtr& expr) {
    Variation whole = own_variation(*expr);
    ExprList args = expr->args;
    std::vector<Variation> parts;
    for (ExprPtr& arg : args) whole = std::max(whole, parts.emplace_back(extract_inside(arg)));
    if (whole != Variation::ByRow) return whole;
    for (size_t i = 0; i < args.size(); ++i) {
      if (parts[i] == Variation::ByExecution) args[i] = argument_for(args[i]);
    }
    if (args != expr->args) expr = with_args(*expr, std::move(args));
    return whole;
  }

  ExprNumbering numbering_;
};

// Which side effects happen, and what current_setting then reads, may depend on the values.
bool has_effects_to_settle(const PlanNode& root) {
  const auto is_join = [](const PlanNode& node) { return node.kind == PlanKind::Join; };
  return plan_changes_settings(root) ||
         (any_node(root, is_join) && effects_of_plan(root).changes_state());
}

ExprPtr with_constants(const ExprPtr& expr, std::span<const Value> values) {
  return replace_parts(expr, [values](const ExprPtr& part) -> ExprPtr {
    if (!part->is(ExprKind::Parameter)) return nullptr;
    const Value& value = values[part->column - 1];
    ASOFDB_CHECK(value.type() == part->type);
    return make_constant(value, part->offset);
  });
}

}  // namespace

std::optional<GenericPlan> make_generic_plan(Plan bound, const OptimizerContext& context) {
  const bool needs_constants = has_effects_to_settle(*bound.root);
  GenericPlan generic{std::move(bound)};
  ArgumentExtractor extractor;
  edit_each_node(*generic.plan.root, [&](PlanNode& node) {
    rewrite_exprs(node, [&](ExprPtr& expr) { extractor.extract_from(expr); });
    const auto* join = node.as<AsofJoin>();
    if (join && join->tolerance && join->tolerance->is(ExprKind::Parameter)) {
      generic.tolerances.push_back(join->tolerance->column - 1);
    }
  });
  generic.arguments = extractor.arguments();
  if (needs_constants && !generic.arguments.empty()) return std::nullopt;
  // Without the ASOF operator, the reference plan needs the tolerance as a constant.
  if (!generic.tolerances.empty() && !context.function_context.settings.enable_asof_operator) {
    return std::nullopt;
  }
  OptimizerContext for_any_execution = context;
  for_any_execution.folds_stable_calls = false;
  optimize(generic.plan, for_any_execution);
  return generic;
}

std::optional<Plan> instantiate(const GenericPlan& generic, std::span<const Value> parameters,
                                const OptimizerContext& context) {
  const ResolveContext resolve{context.functions, context.function_context};
  std::vector<Value> values;
  values.reserve(generic.arguments.size());
  for (const ExprPtr& argument : generic.arguments) {
    std::optional<Value> value = try_evaluate(with_constants(argument, parameters), resolve);
    if (!value) return std::nullopt;
    values.push_back(*std::move(value));
  }
  for (const size_t index : generic.tolerances) check_tolerance(values[index]);

  Plan plan{copy_plan(*generic.plan.root), generic.plan.columns, generic.plan.result};
  const std::function fill_in = [&](ExprPtr& expr) { expr = with_constants(expr, values); };
  edit_each_node(*plan.root, [&](PlanNode& node) { rewrite_exprs(node, fill_in); });
  exploit_constants(plan, context);
  return plan;
}

}  // namespace asofdb
