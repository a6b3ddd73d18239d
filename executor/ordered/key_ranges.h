#pragma once

#include <atomic>
#include <memory>

#include "executor/pipeline/pipeline.h"
#include "executor/pipeline/runtime_filter.h"
#include "functions/expr/expr.h"

// Run-time filters on keys that rise with a column, such as buckets of time.
namespace asofdb {

// Adds what the filters on `column`, which is computed by `expr`, say of the column that it rises
// with. Returns those of them for which that is not exact.
RuntimeFilters forward_ranges(const RuntimeFilters& filters, ColumnId column, const ExprPtr& expr,
                              const FunctionContext& functions, RuntimeFilters& forwarded);

// Drops the rows whose value at this position fails the test, and adds the others to `passed`,
// which may be null.
void append_range_test(Stream& stream, uint32_t position, std::shared_ptr<const ColumnFilter> test,
                       std::shared_ptr<std::atomic<uint64_t>> passed);

// The same for one batch, of which no row may be left.
Batch keep_in_range(Batch batch, uint32_t position, const ColumnFilter& test);

}  // namespace asofdb
