#include "executor/operators/asof/asof_join.h"

#include "executor/operators/asof/strategy.h"
#include "executor/operators/asof/walk_join.h"

namespace asofdb {
namespace {

TimeSlices slices_for(const SlicedJoin& join) {
  std::vector<TimeSample> samples;
  join.add_samples(samples);
  return {std::move(samples), join.rows_per_slice()};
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

  Task<void> prepare() override {
    co_await join_->await_memory(slices_);
    co_await join_->divide(slices_, slice_order_);
  }
  size_t max_workers() const override { return join_->count_of(slices_); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(AsofSource& source) : source_(source), joiner_(*source.join_) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      const size_t turn = source_.next_turn_++;
      if (turn >= source_.join_->slice_count) co_return std::nullopt;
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
  if (must_walk(join)) co_return co_await open_walking_join(join, context);
  std::unique_ptr<SlicedJoin> sliced =
      co_await prepare_asof_join(join, context, Slicing::ByTimeOrKey);
  ColumnList output = sliced->shape.output;
  co_return Stream::from(std::make_shared<AsofSource>(std::move(sliced), join.keeps_time_order),
                         std::move(output), &context.query.stats.of(join));
}

}  // namespace asofdb
