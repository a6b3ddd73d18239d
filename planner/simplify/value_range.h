#pragma once

#include <optional>
#include <vector>

#include "functions/expr/expr.h"
#include "storage/encoding/column_data.h"

namespace asofdb {

// The values of one expression for which some comparisons with constants are true.
struct ValueRange {
  using Bound = ColumnFilter::Bound;

  // If set, the only value is NULL and the rest is unused. Otherwise NULL is not in the range.
  bool is_null = false;
  // If set, exactly these values, and the rest is unused. Both lists ascend, without duplicates.
  std::optional<std::vector<Value>> values;
  std::optional<Bound> lower;
  std::optional<Bound> upper;
  std::vector<Value> excluded;

  bool is_empty() const { return values && values->empty(); }
  bool contains(const Value& value) const;
  // May miss a case, such as integers between 1 and 2 being within (1, 2).
  bool is_within(const ValueRange& other) const;
  void intersect(const ValueRange& other);
  ExprList to_conjuncts(const ExprPtr& tested) const;
};

// The expression that the predicate compares with constants or tests for NULL, or a null pointer
// if it is no such predicate.
ExprPtr tested_expr(const Expr& predicate);
// For a predicate that has a tested_expr.
ValueRange range_of(const Expr& predicate);

// Whether `conclusion` is true wherever `premise` is, as far as is cheap to tell.
bool implies(const Expr& premise, const Expr& conclusion);
// The same for two lists of conjuncts.
bool implies_all(const ExprList& premises, const ExprList& conclusions);

}  // namespace asofdb
