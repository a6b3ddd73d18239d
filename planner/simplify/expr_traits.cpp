#include "planner/simplify/expr_traits.h"

#include <algorithm>

#include "common/types/comparable.h"
#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

bool is_safe_with_its_constant(const Expr& call) {
  if (!call.is(ExprKind::Call) || call.args.size() != 2) return false;
  const Expr& operand = *call.args[1];
  if (!operand.is(ExprKind::Constant) || operand.value.is_null()) return false;
  const std::string& name = call.function->name;
  if (name == "%" || name == "/") {
    return call.type.is_integer() && operand.type.is_integer() && operand.value.as_integer() > 0;
  }
  const bool is_like = name == "~~" || name == "!~~" || name == "~~*" || name == "!~~*";
  return is_like && operand.type.is_text_like() && !operand.value.bytes().ends_with('\\');
}

bool is_one_of(const Expr& expr, const ExprList& keys) {
  return std::ranges::any_of(keys, [&](const ExprPtr& key) { return same_expr(*key, expr); });
}

// Whether the expression has equal, if not identical, results for rows whose keys are equal.
bool is_equal_for_equal(const Expr& expr, const ExprList& keys) {
  if (is_one_of(expr, keys)) return true;
  if (expr.is(ExprKind::Cast) && expr.type.is_number() && expr.args[0]->type.is_number()) {
    return is_equal_for_equal(*expr.args[0], keys);
  }
  return is_determined_by(expr, keys);
}

int integer_digits(Type type) {
  if (type.is(TypeId::Int2)) return 5;
  if (type.is(TypeId::Int4)) return 10;
  return type.is(TypeId::Int8) ? 19 : type.digits - type.scale;
}

}  // namespace

bool is_null_constant(const Expr& expr) {
  return expr.is(ExprKind::Constant) && expr.value.is_null();
}

bool is_true_constant(const Expr& expr) {
  return expr.is(ExprKind::Constant) && expr.value.is_true();
}

bool is_never_true(const Expr& expr) {
  return expr.is(ExprKind::Constant) && !expr.value.is_true();
}

bool may_raise(const Expr& expr) {
  return any_part(expr, [](const Expr& part) {
    return part.function && part.function->can_fail && !is_safe_with_its_constant(part);
  });
}

bool is_harmless(const Expr& expr) {
  return !is_volatile(expr) && !may_raise(expr);
}

size_t part_count(const Expr& expr) {
  // A list of constants is shared between copies and probed in one step.
  if (expr.is(ExprKind::In)) return 1 + part_count(*expr.args[0]);
  size_t count = 1;
  for (const ExprPtr& arg : expr.args) count += part_count(*arg);
  return count;
}

bool equal_means_identical(Type type) {
  return type.is_orderable() && (is_own_comparable(type) || type.is(TypeId::Char));
}

bool is_determined_by(const Expr& expr, const ExprList& keys) {
  if (equal_means_identical(expr.type) && is_one_of(expr, keys)) return true;
  if (expr.is(ExprKind::Column)) return false;
  const bool only_compares = expr.is(ExprKind::Compare) || expr.is(ExprKind::In) ||
                             expr.is(ExprKind::IsNull) || expr.is(ExprKind::IsNotNull);
  return std::ranges::all_of(expr.args, [&](const ExprPtr& arg) {
    return only_compares ? is_equal_for_equal(*arg, keys) : is_determined_by(*arg, keys);
  });
}

const Expr& without_relabeling(const Expr& expr) {
  const bool relabels = expr.is(ExprKind::Cast) && expr.type.is(TypeId::Text) &&
                        expr.args[0]->type.is(TypeId::Varchar);
  return relabels ? *expr.args[0] : expr;
}

bool is_widening_cast(const Expr& expr) {
  if (!expr.is(ExprKind::Cast)) return false;
  const Type from = expr.args[0]->type;
  const Type to = expr.type;
  if (to.is_integer()) return from.is_integer() && from.width() <= to.width();
  if (to.is(TypeId::Numeric) && (from.is_integer() || from.is_fixed_numeric())) {
    if (!to.is_fixed_numeric()) return to.typmod == no_typmod;
    return to.scale >= from.scale && integer_digits(to) >= integer_digits(from);
  }
  if (to.is(TypeId::Float8)) return from.is(TypeId::Int2) || from.is(TypeId::Int4);
  if (to.is(TypeId::Text)) return from.is(TypeId::Varchar);
  return to.is(TypeId::Timestamp) && from.is(TypeId::Date);
}

bool is_equality(const Expr& expr) {
  return expr.is(ExprKind::Compare) &&
         (expr.op == CompareOp::Equal || expr.op == CompareOp::NotDistinct);
}

std::optional<EquatedSides> split_equality(const Expr& expr, const ColumnSet& columns) {
  if (!is_equality(expr)) return std::nullopt;
  const ColumnSet first = columns_of(*expr.args[0]);
  const ColumnSet second = columns_of(*expr.args[1]);
  if (first.empty() || second.empty()) return std::nullopt;
  if (columns.contains_all(first) && !columns.intersects(second)) {
    return EquatedSides{expr.args[0], expr.args[1]};
  }
  if (columns.contains_all(second) && !columns.intersects(first)) {
    return EquatedSides{expr.args[1], expr.args[0]};
  }
  return std::nullopt;
}

}  // namespace asofdb
