#pragma once

#include <optional>

#include "functions/expr/column_set.h"
#include "functions/expr/expr.h"

// Questions about one expression, on which the legality of moving or copying it turns.
namespace asofdb {

bool is_null_constant(const Expr& expr);
bool is_true_constant(const Expr& expr);
// False or NULL.
bool is_never_true(const Expr& expr);

// As can_fail, but it knows that some constant operands rule out an error, as in `x % 10`.
bool may_raise(const Expr& expr);
// Whether it may be evaluated for any row, any number of times.
bool is_harmless(const Expr& expr);

size_t part_count(const Expr& expr);
// Substitution can double an expression at each level of a query, so it stops at this size.
constexpr size_t max_substituted_parts = 400;

// Whether values that are equal are also the same, unlike 1.0 and 1.00.
bool equal_means_identical(Type type);
// Whether the expression gives the same result for any two rows whose `keys` are equal.
bool is_determined_by(const Expr& expr, const ExprList& keys);
// Looks through the cast from varchar to text, which changes nothing.
const Expr& without_relabeling(const Expr& expr);
// Whether it is a cast that keeps different values apart and in their order.
bool is_widening_cast(const Expr& expr);

// `=` or IS NOT DISTINCT FROM.
bool is_equality(const Expr& expr);
struct EquatedSides {
  ExprPtr inside;
  ExprPtr outside;
};
// The operands of an equality, if one reads only `columns` and the other none of them, and
// neither is constant.
std::optional<EquatedSides> split_equality(const Expr& expr, const ColumnSet& columns);

}  // namespace asofdb
