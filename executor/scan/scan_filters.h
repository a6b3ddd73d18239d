#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "executor/pipeline/runtime_filter.h"
#include "planner/plan/nodes.h"
#include "storage/table/part_tree.h"

namespace asofdb {

// The conjunct as a test that storage can run on one column, if it is one.
std::optional<std::pair<ColumnId, ColumnFilter>> as_column_filter(const Expr& conjunct);

// The rows that a scan wants, as tests sorted by where they can run. Immutable once built.
struct ScanFilters {
  struct Keyed {
    uint32_t column;
    std::shared_ptr<const KeyFilter> keys;
  };
  // Keeps a row, or a run of rows, whose hash is below `threshold` out of 2^53.
  struct Sample {
    uint64_t threshold;
    uint64_t seed;
    bool by_runs;
  };

  // `more_conjuncts` read the scan's columns, and apply after its own.
  ScanFilters(const Scan& scan, const ExprList& more_conjuncts, const RuntimeFilters& runtime,
              const FunctionContext& context);

  // Ignores a filter on a column that the scan lacks.
  void add(const RuntimeFilter& filter);

  // Every column that the scan may read.
  std::vector<ScanColumn> columns;
  ColumnTests stored;
  std::vector<Keyed> keyed;
  // Evaluated on decoded values of `residual_columns`.
  ExprList residual;
  std::vector<ScanColumn> residual_columns;
  std::optional<Sample> sample;
};

// What the scan can yield: its columns, and the hidden ones that it asks for.
std::vector<ScanColumn> yielded_columns(const Scan& scan);
// Those of `columns` that are in `wanted`.
std::vector<ScanColumn> scan_columns_in(std::span<const ScanColumn> columns,
                                        const ColumnSet& wanted);
ColumnList ids_of(std::span<const ScanColumn> columns);

}  // namespace asofdb
