#include "executor/operators/asof/asof_join.h"

#include "common/memory/memory_budget.h"
#include "executor/operators/asof/strategy.h"
#include "executor/operators/asof/walk_join.h"

namespace asofdb {
namespace {

// Fewer than usual where a slice for each worker would not fit in a query's least share of memory.
uint64_t rows_per_slice(const JoinContext& context) {
  constexpr size_t bytes_per_row = 64;
  const QueryContext& query = context.query;
  const size_t affordable =
      budget::asof_slices.of(query.memory.limit()) / bytes_per_row / query.scheduler.worker_count();
  return std::clamp<uint64_t>(affordable, context.slice_rows() / 8, context.slice_rows());
}

TimeSlices slices_for(const SlicedJoin& join) {
  std::vector<TimeSample> samples;
  join.add_samples(samples);
  return {std::move(samples), rows_per_slice(join.context)};
}

// A morsel is a slice of time.
class AsofSource final : public Source {
 public:
  AsofSource(std::unique_ptr<SlicedJoin> join, bool keeps_time_order)
      : slices_(slices_for(*join)),
        join_(std::move(join)),
        // A forward search needs no first pass if the latest slice goes first.
        slice_order_(keeps_time_order || join_->searches_backward() ? SliceOrder::Ascending
                                                                    : SliceOrder::Descending) {}

  // A worker takes the memory for a whole slice in one step, so the query queues beforehand.
  Task<void> prepare() override {
    constexpr size_t bytes_per_row = 32;
    const QueryContext& query = join_->context.query;
    size_t held_slices = slices_.count() - 1;  // the last may be nearly empty
    if (!join_->left->needs_sort() && !join_->right->needs_sort()) {
      held_slices = std::min(held_slices, query.scheduler.worker_count());
    }
    if (query.needs_admission(held_slices * rows_per_slice(join_->context) * bytes_per_row)) {
      co_await query.admission();
    }
    co_await join_->divide(slices_, slice_order_);
  }
  size_t max_workers() const override { return slices_.count(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(AsofSource& source) : source_(source), joiner_(*source.join_) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const size_t turn = source_.next_turn_++;
      if (turn >= source_.slices_.count()) co_return std::nullopt;
      const JoinContext& context = source_.join_->context;
      const NodeTimer timer(context.query, &context.stats);
      co_await joiner_.start(source_.join_->slice_of_turn(turn));
      co_return turn;
    }
    std::optional<Batch> next_batch() override { return joiner_.next(); }

   private:
    AsofSource& source_;
    SliceJoiner joiner_;
  };

  TimeSlices slices_;
  std::unique_ptr<SlicedJoin> join_;
  SliceOrder slice_order_;
  std::atomic<size_t> next_turn_ = 0;
};

}  // namespace

Task<Stream> open_asof_join(const AsofJoin& join, OpenContext context) {
  if (!join.extra_conjuncts.empty()) co_return co_await open_walking_join(join, context);
  std::unique_ptr<SlicedJoin> sliced = co_await prepare_asof_join(join, context);
  ColumnList output = sliced->shape.output;
  co_return Stream::from(std::make_shared<AsofSource>(std::move(sliced), join.keeps_time_order),
                         std::move(output), &context.query.stats.of(join));
}

}  // namespace asofdb
