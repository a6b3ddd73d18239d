#pragma once

#include <functional>
#include <string>

#include "functions/expr/column_set.h"
#include "functions/expr/expr.h"

namespace asofdb {

// Structural: source offsets do not count.
bool same_expr(const Expr& a, const Expr& b);
uint64_t hash_expr(const Expr& expr);

// Whether `test` holds for the expression or any part of it.
bool any_part(const Expr& expr, const std::function<bool(const Expr&)>& test);
ColumnSet columns_of(const Expr& expr);
void add_columns_of(const Expr& expr, ColumnSet& columns);
bool is_volatile(const Expr& expr);
bool can_fail(const Expr& expr);

// Replaces parts from the top down: where `replace` returns an expression it is used as it is,
// and where it returns null the arguments are tried. Unchanged parts stay shared.
ExprPtr replace_parts(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace);

// The operands of an AND, or the predicate itself.
ExprList conjuncts_of(const ExprPtr& predicate);

// As SQL, for EXPLAIN and messages.
std::string expr_to_sql(const Expr& expr, const std::function<std::string(ColumnId)>& column_name,
                        const Settings& settings);

}  // namespace asofdb
