#pragma once

#include <optional>

#include "functions/expr/expr.h"

// Constants that say how many of the first rows a query wants.
namespace asofdb {

constexpr uint32_t max_counted_rows = 1 << 30;

// The value of a constant integer, if it is from 0 to max_counted_rows.
std::optional<uint32_t> row_count_of(const Expr& count);
// The greatest value of the column that the conjunct passes, if that is such a count.
std::optional<uint32_t> cap_on(ColumnId column, const Expr& conjunct);

}  // namespace asofdb
