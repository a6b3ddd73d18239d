#include "executor/operators/window_join/window_join.h"

#include <algorithm>
#include <atomic>

#include "executor/operators/window_join/window_runs.h"
#include "executor/operators/window_join/window_sweep.h"
#include "executor/temporal/slice_payload.h"

namespace asofdb {
namespace {

// A morsel is a run of left rows. It yields the first `left_column_count` columns of their payload,
// and then the calls.
class WindowJoinSource final : public Source {
 public:
  WindowJoinSource(const WindowJoin& node, RangeSides sides, size_t left_column_count)
      : node_(node),
        sides_(std::move(sides)),
        runs_(WindowRuns::plan(node, sides_)),
        left_column_count_(left_column_count),
        totals_(sides_.setup->context.query) {}

  Task<void> prepare() override {
    // A worker takes the memory for a whole run in one step, so the query queues beforehand.
    const QueryContext& query = sides_.setup->context.query;
    const size_t runs_held = std::min(max_workers(), query.scheduler.worker_count());
    if (query.needs_admission(runs_held * runs_.run_bytes)) co_await query.admission();
    co_await sides_.left->divide(runs_.left, SliceOrder::Ascending);
    co_await sides_.right->divide(runs_.right, SliceOrder::Ascending);
  }
  size_t max_workers() const override { return runs_.left.count(); }
  std::unique_ptr<SourceReader> open() override;

 private:
  class Reader;

  const WindowJoin& node_;
  RangeSides sides_;
  WindowRuns runs_;
  size_t left_column_count_;
  TotalsCache totals_;
  std::atomic<size_t> next_run_ = 0;
};

class WindowJoinSource::Reader final : public SourceReader {
 public:
  explicit Reader(WindowJoinSource& source)
      : source_(source),
        join_(source.sides_.setup->context),
        shape_(source.sides_.setup->shape),
        left_(source.sides_.left->open()),
        left_rows_(join_.memory()),
        left_payload_(shape_.left.payload_types(), join_),
        run_(join_.memory()),
        sweep_(source.node_, *source.sides_.right, source.runs_.right, source.totals_,
               *source.sides_.setup) {}

  Task<std::optional<MorselIndex>> next_morsel() override {
    const size_t index = source_.next_run_++;
    if (index >= source_.max_workers()) co_return std::nullopt;
    const NodeTimer timer(join_.query, &join_.stats);
    next_row_ = 0;
    run_.payload = {};
    co_await left_->read(index, left_rows_);
    if (left_rows_.size() == 0) co_return index;
    left_payload_.decode_all(*left_, left_rows_, 0);
    shape_.fill_run(left_rows_.keys, left_payload_.finish(), run_);
    run_.payload.columns.resize(source_.left_column_count_);
    co_await sweep_.aggregate(run_);
    co_return index;
  }

  std::optional<Batch> next_batch() override {
    const uint32_t count = std::min(join_.query.batch_rows(), run_.size() - next_row_);
    if (count == 0) return std::nullopt;
    Batch rows = run_.payload.slice(next_row_, count);
    for (Vector& result : sweep_.results(next_row_, count).columns) {
      rows.columns.push_back(std::move(result));
    }
    next_row_ += count;
    return rows;
  }

 private:
  WindowJoinSource& source_;
  const JoinContext& join_;
  const RangeShape& shape_;
  std::unique_ptr<SideReader> left_;
  SliceRows left_rows_;
  SlicePayload left_payload_;
  LeftRun run_;
  WindowSweep sweep_;
  uint32_t next_row_ = 0;
};

std::unique_ptr<SourceReader> WindowJoinSource::open() {
  return std::make_unique<Reader>(*this);
}

}  // namespace

Task<Stream> open_window_join(const WindowJoin& node, OpenContext context) {
  QueryContext& query = context.query;
  ColumnList output = output_columns(node.left());
  std::erase_if(output, [&](ColumnId id) { return !context.needed.contains(id); });
  const auto refs = [&](const ColumnList& ids) {
    ExprList exprs;
    for (const ColumnId id : ids) exprs.push_back(query.columns.ref(id));
    return exprs;
  };
  RangeSides sides = co_await open_range_sides(node, node.range, refs(output),
                                               refs(aggregated_columns(node)), std::move(context));
  auto source = std::make_shared<WindowJoinSource>(node, std::move(sides), output.size());
  for (const AggregateCall& call : node.calls) output.push_back(call.column);
  co_return Stream::from(std::move(source), std::move(output), &query.stats.of(node));
}

}  // namespace asofdb
