#include "common/memory/buffer.h"
#include "executor/operators/basic_operators.h"
#include "executor/operators/view/read_view.h"
#include "executor/operators/window/window.h"
#include "executor/pipeline/transform.h"
#include "executor/rows/positions.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/expr_analysis.h"
#include "planner/plan/incremental_view.h"

#include "executor/scan/ctid_bounds.h"

namespace asofdb {
namespace {

struct FilterSpec {
  const ExprList& conjuncts;
  ColumnList input;
  Positions output;
  const FunctionContext& functions;
};

class FilterState final : public TransformState {
 public:
  explicit FilterState(const FilterSpec& spec)
      : spec_(spec), evaluator_(spec.conjuncts, spec.input, spec.functions) {}

 private:
  Batch transform(Batch batch) override {
    rows_.resize(batch.size);
    const uint32_t count = evaluator_.select(batch, rows_.data());
    if (count == 0) return {};
    batch = pick(batch, spec_.output);
    return count == batch.size ? std::move(batch) : batch.take({rows_.data(), count});
  }

  const FilterSpec& spec_;
  Evaluator evaluator_;
  PodArray<uint32_t> rows_;
};

Task<Stream> scan_function(const FunctionScan& scan, ExprList hints, OpenContext context) {
  if (IncrementalView::read_by(scan))
    co_return co_await open_view(scan, std::move(hints), std::move(context));
  QueryContext& query = context.query;
  ColumnList columns;
  for (const ScanColumn& column : scan.columns) columns.push_back(column.id);
  co_return Stream::from(scan.function->open(scan, hints, query), std::move(columns),
                         &query.stats.of(scan));
}

}  // namespace

Task<Stream> open_function_scan(const FunctionScan& scan, OpenContext context) {
  return scan_function(scan, {}, std::move(context));
}

Task<Stream> open_filter(const Filter& filter, OpenContext context) {
  Stream stream;
  if (const auto* scan = filter.input().as<FunctionScan>()) {
    stream = co_await scan_function(*scan, filter.conjuncts, context);
  } else {
    OpenContext input = context.for_input(context.needed);
    for (const ExprPtr& conjunct : filter.conjuncts) add_columns_of(*conjunct, input.needed);
    input.filters = context.filters;
    if (const auto* table = filter.input().as<Scan>()) {
      add_ctid_bounds(*table, filter.conjuncts, input.filters);
    }
    const auto* window = filter.input().as<Window>();
    stream = co_await (window != nullptr
                           ? open_filtered_window(*window, filter.conjuncts, std::move(input))
                           : open_stream(filter.input(), std::move(input)));
  }
  ColumnList output = columns_among(stream.columns, context.needed);
  FilterSpec spec{filter.conjuncts, stream.columns, positions_of(output, stream.columns),
                  context.query.functions};
  stream.append(make_operator<FilterState>(std::move(spec), SideEffects(filter.conjuncts)),
                std::move(output), &context.query.stats.of(filter));
  co_return stream;
}

}  // namespace asofdb
