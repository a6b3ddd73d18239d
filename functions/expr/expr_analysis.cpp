#include "functions/expr/expr_analysis.h"

#include <algorithm>

#include "common/hash.h"
#include "functions/expr/expr_node.h"

namespace asofdb {
namespace {

bool same_function(const ScalarFunctionPtr& a, const ScalarFunctionPtr& b) {
  return a == b || (a && b && a->name == b->name && a->variant == b->variant);
}

}  // namespace

bool same_node(const Expr& a, const Expr& b) {
  if (a.kind != b.kind) return false;
  if (a.is(ExprKind::Column)) return a.column == b.column;
  return a.type == b.type && a.column == b.column && a.op == b.op && a.value == b.value &&
         a.args.size() == b.args.size() && same_function(a.function, b.function);
}

uint64_t hash_node(const Expr& expr) {
  const uint64_t hash = hash_combine(
      static_cast<uint64_t>(expr.kind) << 8 | static_cast<uint64_t>(expr.op), expr.column);
  if (expr.is(ExprKind::Constant)) return hash_combine(hash, expr.value.hash());
  return expr.function ? hash_combine(hash, hash_bytes(expr.function->name)) : hash;
}

bool same_expr(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  return same_node(a, b) &&
         std::ranges::equal(a.args, b.args,
                            [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); });
}

uint64_t hash_expr(const Expr& expr) {
  uint64_t hash = hash_node(expr);
  for (const ExprPtr& arg : expr.args) hash = hash_combine(hash, hash_expr(*arg));
  return hash;
}

bool any_part(const Expr& expr, const std::function<bool(const Expr&)>& test) {
  if (test(expr)) return true;
  for (const ExprPtr& arg : expr.args) {
    if (any_part(*arg, test)) return true;
  }
  return false;
}

ColumnSet columns_of(const Expr& expr) {
  ColumnSet columns;
  add_columns_of(expr, columns);
  return columns;
}

void add_columns_of(const Expr& expr, ColumnSet& columns) {
  if (expr.is(ExprKind::Column)) columns.add(expr.column);
  for (const ExprPtr& arg : expr.args) add_columns_of(*arg, columns);
}

bool is_volatile(const Expr& expr) {
  return any_part(expr, [](const Expr& part) {
    return part.function && part.function->volatility == Volatility::Volatile;
  });
}

bool can_fail(const Expr& expr) {
  return any_part(expr, [](const Expr& part) { return part.function && part.function->can_fail; });
}

ExprPtr replace_parts(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replacement = replace(expr)) return replacement;
  ExprList args;
  for (size_t i = 0; i < expr->args.size(); ++i) {
    ExprPtr arg = replace_parts(expr->args[i], replace);
    if (arg == expr->args[i]) continue;
    if (args.empty()) args = expr->args;
    args[i] = std::move(arg);
  }
  return args.empty() ? expr : with_args(*expr, std::move(args));
}

ExprList conjuncts_of(const ExprPtr& predicate) {
  if (!predicate->is(ExprKind::And)) return {predicate};
  ExprList conjuncts;
  for (const ExprPtr& arg : predicate->args) {
    for (ExprPtr& conjunct : conjuncts_of(arg)) conjuncts.push_back(std::move(conjunct));
  }
  return conjuncts;
}

}  // namespace asofdb
