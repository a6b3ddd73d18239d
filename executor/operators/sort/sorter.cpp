#include "executor/operators/sort/sorter.h"

#include <atomic>
#include <mutex>

#include "executor/operators/sort/group_leaders.h"
#include "executor/operators/sort/spilled_runs.h"
#include "executor/pipeline/range_source.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

class OneSlab final : public SortedSlabs {
 public:
  OneSlab(BatchList rows, SortSpec spec, OperatorContext context)
      : rows_(std::move(rows)), spec_(std::move(spec)), context_(context) {}

  size_t count() const override { return 1; }
  Task<SortedBatch> next() override {
    return sort_rows(rows_.take(), spec_.types, spec_.keys, context_);
  }
  BatchList* rows_to_sort() override { return &rows_; }

 private:
  BatchList rows_;
  SortSpec spec_;
  OperatorContext context_;
};

class SortSink final : public Sink {
 public:
  SortSink(SortSpec spec, OperatorContext context) : spec_(std::move(spec)), context_(context) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }

  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    if (runs_ || spill_budget(context_.query) == 0) {
      for (const auto& state : states) co_await state->pause();
    }
    if (runs_) {
      slabs_ = co_await merge_runs(std::move(runs_));
      co_return;
    }
    BatchList rows(context_.memory());
    for (const auto& state : states) rows.merge(static_cast<State&>(*state).take_rows());
    slabs_ = std::make_shared<OneSlab>(std::move(rows), spec_, context_);
  }

  std::shared_ptr<SortedSlabs> take() { return std::move(slabs_); }

 private:
  class State final : public SinkState {
   public:
    explicit State(SortSink& sink) : sink_(sink), rows_(sink.context_.memory()) {
      if (sink.spec_.first_of_groups > 0) leaders_.emplace(sink.spec_, sink.context_);
    }

    void consume(Batch batch, MorselIndex morsel) override {
      if (leaders_) {
        leaders_->add(batch, morsel, rows_);
      } else {
        rows_.add(std::move(batch), morsel);
      }
      sink_.bytes_ += bytes_to_sort(rows_) - bytes_;
      bytes_ = bytes_to_sort(rows_);
    }

    // A worker spills only once it holds its part of the budget, so that sorted runs are long.
    bool needs_pause() const override {
      const QueryContext& query = sink_.context_.query;
      const size_t budget = spill_budget(query);
      if (budget == 0) return rows_.rows() >= size_t{16} * query.batch_rows();
      return sink_.bytes_ > budget && bytes_ * query.scheduler.worker_count() >= budget;
    }

    Task<void> pause() override {
      if (rows_.rows() == 0) co_return;
      co_await sink_.runs().write_run(rows_.take(), rows_spilled_);
      sink_.bytes_ -= std::exchange(bytes_, 0);
    }

    BatchList take_rows() { return rows_.take(); }

   private:
    SortSink& sink_;
    BatchList rows_;
    std::optional<GroupLeaders> leaders_;
    size_t bytes_ = 0;
    uint64_t rows_spilled_ = 0;
  };

  SpilledRuns& runs() {
    const std::lock_guard lock(mutex_);
    if (!runs_) runs_ = std::make_unique<SpilledRuns>(spec_, context_);
    return *runs_;
  }

  const SortSpec spec_;
  const OperatorContext context_;
  std::atomic<size_t> bytes_ = 0;
  std::mutex mutex_;
  std::unique_ptr<SpilledRuns> runs_;
  std::shared_ptr<SortedSlabs> slabs_;
};

class SlabSource final : public RangeSource {
 public:
  SlabSource(std::shared_ptr<SortedSlabs> slabs, Positions output, const QueryContext& query)
      : RangeSource(query), slabs_(std::move(slabs)), output_(std::move(output)) {}

  Task<void> prepare() override { rows_ = co_await slabs_->next(); }

 private:
  size_t size() const override { return rows_.size(); }
  Batch read(size_t begin, uint32_t count) const override {
    return rows_.read(output_, begin, count);
  }

  std::shared_ptr<SortedSlabs> slabs_;
  Positions output_;
  SortedBatch rows_;
};

}  // namespace

Stream read_slabs(const std::shared_ptr<SortedSlabs>& slabs, const Positions& output,
                  const QueryContext& query, OperatorStats* stats) {
  Stream stream;
  for (size_t i = 0; i < slabs->count(); ++i) {
    stream.append_rows_of(
        Stream::from(std::make_shared<SlabSource>(slabs, output, query), {}, stats));
  }
  return stream;
}

Task<std::shared_ptr<SortedSlabs>> sort_stream(Stream stream, SortSpec spec,
                                               OperatorContext context) {
  SortSink sink(std::move(spec), context);
  co_await drain(std::move(stream), sink, context.query, &context.stats);
  co_return sink.take();
}

}  // namespace asofdb
