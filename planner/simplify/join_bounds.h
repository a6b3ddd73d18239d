#pragma once

#include <optional>
#include <vector>

#include "functions/expr/column_set.h"
#include "functions/expr/expr.h"

// Conjuncts by which a join's left row limits a value of its right rows.
namespace asofdb {

struct JoinBound {
  ExprPtr left;   // reads columns, but none of the right side's
  ExprPtr right;  // reads only those
  bool is_upper;  // right <= left
  bool is_strict;

  ExprPtr comparison() const;
};

// For an inequality between the sides, in either order.
std::optional<JoinBound> as_join_bound(const Expr& conjunct, const ColumnSet& right);
// The same for `a op b`, whose types may differ.
std::optional<JoinBound> as_join_bound(CompareOp op, const ExprPtr& a, const ExprPtr& b,
                                       const ColumnSet& right);

// For `(l.a, l.b) >= (r.a, r.b)`, or the OR that it stands for: the bound on `a` that it implies,
// the one on `b` that it implies where the a's are equal, and so on. Otherwise empty.
std::vector<JoinBound> as_row_bounds(const Expr& conjunct, const ColumnSet& right);

}  // namespace asofdb
