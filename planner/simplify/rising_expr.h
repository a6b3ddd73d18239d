#pragma once

#include <optional>

#include "functions/expr/expr.h"
#include "functions/function_context.h"
#include "storage/encoding/column_data.h"

// Expressions that *rise* with one column of times or integers: buckets, truncations, shifts, local
// times, epochs, and any chain of those. Such an expression is NULL just where the column is, and
// never falls as that grows, except perhaps by a few days, as when daylight saving ends.
namespace asofdb {

// Null unless the expression rises with a column. A column of such a type rises with itself.
const Expr* rising_column(const Expr& expr, const Settings& settings);

struct ColumnRange {
  ExprPtr column;
  ColumnFilter filter;
  // Otherwise rows may pass the filter whose expression fails the test.
  bool is_exact = true;
};

// What a test of such an expression, other than a column, says of its column. It drops no row on
// which integer arithmetic would overflow.
std::optional<ColumnRange> range_of_rising_column(const ExprPtr& expr, const ColumnFilter& test,
                                                  const FunctionContext& context);

}  // namespace asofdb
