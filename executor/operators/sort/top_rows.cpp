#include "executor/operators/sort/top_rows.h"

#include <algorithm>
#include <mutex>

#include "common/vector/layout_dispatch.h"
#include "executor/operators/basic_operators.h"
#include "executor/operators/sort/spilled_runs.h"
#include "executor/rows/select_rows.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

// A value of the first key that enough rows have reached, so that rows past it are of no use.
class Cutoff {
 public:
  explicit Cutoff(SortBy key) : key_(key) {}

  void set(const Vector& values, uint32_t row, bool keeps_ties) {
    bound_ = values.slice(row, 1).compacted();
    keeps_ties_ = keeps_ties;
  }

  // Writes the rows that are not past it, and returns their number.
  uint32_t select(const Vector& values, uint32_t* rows) const {
    if (!bound_) return select_rows(values.size(), rows, [](uint32_t) { return true; });
    if (bound_->is_null(0)) {
      return select_rows(values.size(), rows, [&](uint32_t row) {
        return values.is_null(row) ? keeps_ties_ : !key_.nulls_first;
      });
    }
    return dispatch_comparable(values.layout(), [&]<typename T>(T) {
      const T bound = bound_->at<T>(0);
      const auto passes = [&](const T& value) {
        return value == bound ? keeps_ties_ : (value < bound) != key_.descending;
      };
      if (values.is_flat() && !values.may_have_nulls()) {
        const T* flat = values.values<T>();
        if (!reaches(flat, values.size(), bound)) return 0U;
        return select_rows(values.size(), rows, [&](uint32_t row) { return passes(flat[row]); });
      }
      return select_rows(values.size(), rows, [&](uint32_t row) {
        return values.is_null(row) ? key_.nulls_first : passes(values.at<T>(row));
      });
    });
  }

  // Moves to the `count`th of these rows, which spares sorting an input that only gets better.
  void tighten(const Vector& values, std::span<uint32_t> rows, uint32_t count) {
    if (values.may_have_nulls()) return;
    dispatch_comparable(values.layout(), [&]<typename T>(T) {
      std::nth_element(rows.begin(), rows.begin() + count - 1, rows.end(),
                       [&](uint32_t a, uint32_t b) {
                         if (key_.descending) std::swap(a, b);
                         return values.at<T>(a) < values.at<T>(b);
                       });
    });
    set(values, rows[count - 1], true);
  }

 private:
  // Most batches have no such value, and these loops vectorize.
  template <typename T>
  bool reaches(const T* values, size_t size, T bound) const {
    size_t past = 0;
    if (key_.descending) {
      for (size_t row = 0; row < size; ++row) past += values[row] < bound ? 1 : 0;
    } else {
      for (size_t row = 0; row < size; ++row) past += values[row] > bound ? 1 : 0;
    }
    return past < size;
  }

  SortBy key_;
  std::optional<Vector> bound_;
  bool keeps_ties_ = true;
};

class TopSink final : public Sink, public SortedSlabs {
 public:
  // The last column and key of the spec is a row's place in the stream.
  TopSink(SortSpec spec, uint32_t count, OperatorContext context)
      : spec_(std::move(spec)), count_(count), context_(context), rows_(context.memory()) {}

  std::unique_ptr<SinkState> open() override { return std::make_unique<State>(*this); }
  Task<void> finish(std::vector<std::unique_ptr<SinkState>> states) override {
    for (const auto& state : states) rows_.merge(static_cast<State&>(*state).rows.take());
    uint64_t rows_spilled = 0;
    if (runs_ && rows_.rows() > 0) co_await runs_->write_run(rows_.take(), rows_spilled);
  }
  // Null unless the best rows have outgrown memory.
  std::unique_ptr<SpilledRuns> take_runs() { return std::move(runs_); }

  size_t count() const override { return 1; }
  Task<SortedBatch> next() override { return first_rows_of(rows_.take()); }

 private:
  struct State final : SinkState {
    explicit State(TopSink& owner)
        : sink(owner), key(owner.spec_.keys[0]), cutoff(key), rows(owner.context_.memory()) {}

    void consume(Batch batch, MorselIndex /*morsel*/) override {
      const Vector& values = batch.columns[key.position];
      selected.resize(batch.size);
      uint32_t count = cutoff.select(values, selected.data());
      if (count > 4 * sink.count_) {
        cutoff.tighten(values, {selected.data(), count}, sink.count_);
        count = cutoff.select(values, selected.data());
      }
      if (count > 0) rows.add(batch.take({selected.data(), count}));
    }

    bool needs_pause() const override {
      return rows.rows() >= 2 * sink.count_ + sink.context_.query.batch_rows() ||
             (rows.rows() >= 2 * sink.count_ && rows.entries().size() >= 64) || is_over(1);
    }

    Task<void> pause() override {
      if (rows.rows() >= sink.count_) co_await drop_worst_rows();
      // Spill already at half the budget, or the next few rows would force another sort.
      if (is_over(2)) co_await sink.runs().write_run(rows.take(), rows_spilled);
    }

    // Whether the rows take more than this part of the worker's budget.
    bool is_over(size_t divisor) const {
      const QueryContext& query = sink.context_.query;
      return rows.rows() > query.batch_rows() &&
             bytes_to_sort(rows) > spill_budget(query) / query.scheduler.worker_count() / divisor;
    }

    Task<void> drop_worst_rows() {
      const SortedBatch sorted = co_await sink.first_rows_of(rows.take());
      Batch best = sorted.stored.batch.take(sorted.rows(0, sorted.size()));
      // Later rows that tie with the cutoff are needed only if a further sort key could put them
      // first.
      cutoff.set(best.columns[key.position], best.size - 1, sink.spec_.keys.size() > 2);
      rows.add(std::move(best));
    }

    TopSink& sink;
    SortBy key;
    Cutoff cutoff;
    BatchList rows;
    PodArray<uint32_t> selected;
    uint64_t rows_spilled = 0;
  };

  SpilledRuns& runs() {
    const std::lock_guard lock(mutex_);
    if (!runs_) runs_ = std::make_unique<SpilledRuns>(spec_, context_);
    return *runs_;
  }

  Task<SortedBatch> first_rows_of(BatchList rows) const {
    SortedBatch sorted = co_await sort_rows(std::move(rows), spec_.types, spec_.keys, context_);
    sorted.order.resize(std::min(sorted.size(), count_));
    co_return sorted;
  }

  const SortSpec spec_;
  const uint32_t count_;
  const OperatorContext context_;
  BatchList rows_;
  std::mutex mutex_;
  std::unique_ptr<SpilledRuns> runs_;
};

}  // namespace

Task<std::shared_ptr<SortedSlabs>> top_rows(Stream stream, SortSpec spec, uint32_t count,
                                            OperatorContext context) {
  append_unique_ids(stream, no_column, nullptr);
  spec.keys.push_back({static_cast<uint32_t>(spec.types.size())});
  spec.types.emplace_back(TypeId::Int8);
  auto sink = std::make_shared<TopSink>(std::move(spec), count, context);
  co_await drain(std::move(stream), *sink, context.query, &context.stats);
  if (auto runs = sink->take_runs()) co_return co_await merge_runs(std::move(runs));
  co_return sink;
}

}  // namespace asofdb
