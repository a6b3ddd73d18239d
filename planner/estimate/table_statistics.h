#pragma once

#include <optional>

#include "functions/function_context.h"
#include "planner/estimate/column_estimates.h"
#include "planner/plan/nodes.h"

// What storage can tell of a scan without reading a file.
namespace asofdb {

class TableSnapshot;

// Its distinct count, and with `in_detail` the span and NULLs of all its segments.
ColumnEstimate estimate_stored_column(const TableSnapshot& table, size_t index, bool in_detail);

// Bounds on the rows that pass a scan's filters, between which any figure is plausible.
struct RowBounds {
  double low;
  double high;
};

// From the segments that min and max do not rule out. With `may_sample`, the filters are also tried
// on some rows of those, as far as their columns are in memory and they have no parameter.
RowBounds bound_scan_rows(const Scan& scan, const TableSnapshot& table, bool may_sample,
                          const FunctionContext& context);

}  // namespace asofdb
