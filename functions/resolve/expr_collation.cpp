#include "functions/resolve/expr_collation.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "functions/registry/function_registry.h"

namespace asofdb {
namespace {

using Strength = DerivedCollation::Strength;

DerivedCollation prevailing(DerivedCollation a, DerivedCollation b) {
  if (a.strength != b.strength) return a.strength > b.strength ? a : b;
  if (a.id == b.id) return a;
  if (a.strength == Strength::Explicit) {
    throw SqlError(SqlState::CollationMismatch,
                   "collation mismatch between explicit collations \"{}\" and \"{}\"",
                   collation_info(a.id).name, collation_info(b.id).name);
  }
  if (a.id == Collation::Default) return b;
  if (b.id == Collation::Default) return a;
  return {Collation::Default, Strength::Conflict};
}

}  // namespace

DerivedCollation collation_of(const Expr& expr) {
  if (expr.collation.strength != Strength::None) return expr.collation;
  if (!is_collatable(expr.type)) return {};
  const DerivedCollation inherited = common_collation(expr.args);
  if (inherited.strength != Strength::None) return inherited;
  return {collation_of_type(expr.type), Strength::Implicit};
}

DerivedCollation common_collation(std::span<const ExprPtr> exprs) {
  DerivedCollation common;
  for (const ExprPtr& expr : exprs) common = prevailing(common, collation_of(*expr));
  return common;
}

DerivedCollation column_collation(Type type, std::span<const ExprPtr> values) {
  if (!is_collatable(type) && !type.is(TypeId::Unknown)) return {};
  DerivedCollation collation = common_collation(values);
  if (collation.strength == Strength::Explicit) collation.strength = Strength::Implicit;
  // The type's default collation is left unset, as in a table's column, so that the two compare
  // equal.
  const bool is_that_of_type =
      collation.strength == Strength::Implicit && collation.id == collation_of_type(type);
  return is_that_of_type ? DerivedCollation() : collation;
}

void require_determinate(DerivedCollation collation) {
  if (collation.strength != Strength::Conflict) return;
  throw SqlError(SqlState::IndeterminateCollation, "could not determine which collation to use")
      .with_hint("Use the COLLATE clause to set the collation explicitly.");
}

ExprPtr with_collation(ExprPtr expr, DerivedCollation collation) {
  if (collation.strength == Strength::None) return expr;
  const bool takes_one = is_collatable(expr->type) || expr->type.is(TypeId::Unknown);
  if (!takes_one || collation == collation_of(*expr)) return expr;
  auto copy = std::make_shared<Expr>(*expr);
  copy->collation = collation;
  return copy;
}

ScalarKernel collated_kernel(const BoundCall& call, ScalarKernel kernel) {
  const DerivedCollation collation = common_collation(call.args);
  require_determinate(collation);
  if (collation.id == Collation::Default) return kernel;
  const Ctype ctype = locale_of(collation.id).ctype;
  return [ctype, kernel = std::move(kernel)](const ScalarCall& outer) {
    FunctionContext context = outer.context;
    context.ctype = ctype;
    return kernel({outer.args, outer.size, outer.result, context});
  };
}

void use_collation(BoundCall& call, ScalarFunction& function) {
  function.kernel = collated_kernel(call, std::move(function.kernel));
  function.variant = collation_info(common_collation(call.args).id).name;
}

}  // namespace asofdb
