#pragma once

#include <cstdint>

#include "planner/plan/nodes.h"

namespace asofdb {

// Finding the first rows of one key in an index takes about as long as sweeping this many.
constexpr uint64_t scanned_rows_per_probe = 64;

// The expression without the casts that an index on its operand sees through.
const Expr& indexed_operand(const Expr& expr);

// The scan under the projections of `rows`, if its table has an index that begins with some of the
// keys, or with columns that a filter fixes, and goes on with `order`. Otherwise null.
const Scan* scan_with_index_on(const PlanNode& rows, ExprList keys, ExprPtr order);

}  // namespace asofdb
