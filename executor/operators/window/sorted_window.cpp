#include "executor/operators/window/sorted_window.h"

#include "executor/operators/sort/spilled_runs.h"
#include "executor/operators/window/frame_aggregates.h"
#include "executor/operators/window/frame_groups.h"
#include "executor/operators/window/frame_quantiles.h"
#include "executor/operators/window/paged_window.h"
#include "executor/operators/window/window_functions.h"
#include "executor/pipeline/range_source.h"
#include "executor/rows/key_changes.h"
#include "executor/rows/spill_budget.h"

namespace asofdb {
namespace {

using WindowLayoutPtr = std::shared_ptr<const WindowLayout>;

// The results of whole partitions that are in memory, at places [begin, end). Any batch can be
// computed alone, so workers share a partition as they do many.
class WindowSource final : public RangeSource {
 public:
  WindowSource(WindowLayoutPtr layout, WindowRows rows, uint32_t begin, uint32_t end,
               OperatorContext context)
      : RangeSource(context.query),
        layout_(std::move(layout)),
        rows_(std::move(rows)),
        begin_(begin),
        end_(end),
        context_(context),
        states_(layout_->calls.size()) {}

  Task<void> prepare() override {
    for (size_t i = 0; i < states_.size(); ++i) co_await prepare(layout_->calls[i], states_[i]);
  }

 private:
  // A call has one of these at most.
  struct CallState {
    std::optional<RangeAggregator> aggregator;
    std::optional<FrameQuantiles> quantiles;
    std::unique_ptr<PresentPlaces> present;
  };

  Task<void> prepare(const PlacedWindowCall& call, CallState& state) {
    if (call.is_quantile()) {
      co_await state.quantiles.emplace(call, rows_, PlaceSpan{begin_, end_}, context_).prepare();
    } else if (call.aggregate) {
      co_await state.aggregator.emplace(call, rows_.sorted(), context_.memory())
          .build_tree(rows_.largest_partition(), context_);
    } else if (call.ignores_nulls) {
      state.present = std::make_unique<PresentPlaces>(context_.memory());
      co_await context_.in_steps(end_, context_.task_rows(), [&](size_t begin, size_t end) {
        state.present->add(call.args[0].read(rows_.sorted(), begin, end - begin));
      });
    }
  }

  size_t size() const override { return end_ - begin_; }

  Batch read(size_t begin, uint32_t count) const override {
    const PlaceContext places = rows_.context_of(begin_ + begin, count);
    Batch batch = rows_.sorted().read(layout_->output, places.first, count);
    for (size_t i = 0; i < states_.size(); ++i) {
      batch.columns.push_back(evaluate(layout_->calls[i], states_[i], places));
    }
    return batch;
  }

  Vector evaluate(const PlacedWindowCall& call, const CallState& state,
                  const PlaceContext& places) const {
    if (state.quantiles) return state.quantiles->read(places.first, places.count);
    std::vector<PlaceRanges> frames;
    if (call.uses_frame()) frames = call.frames.find_parts(rows_, places);
    if (call.aggregate) {
      return aggregate(*call.aggregate, *state.aggregator, std::move(frames), places);
    }
    const ReadOperand read = [&](const Operand& operand) {
      return operand.read(rows_.sorted(), places.first, places.count);
    };
    const WindowArguments arguments{read, state.present.get()};
    Vector at_sources;
    if (call.has_source()) {
      std::vector<uint32_t> sources = find_sources(call, places, frames, arguments);
      at_sources = rows_.gather(call.args[0], sources);
    }
    return evaluate_window_function(call, places, at_sources, arguments);
  }

  Vector aggregate(const AggregateFunction& function, const RangeAggregator& ranges,
                   std::vector<PlaceRanges> frames, const PlaceContext& places) const {
    if (!function.has_large_states()) {
      return aggregate_frames(function, ranges, std::move(frames), places, context_);
    }
    std::vector<Vector> results;
    for (FrameGroup& group : small_groups_of(frames, places)) {
      results.push_back(
          aggregate_frames(function, ranges, std::move(group.parts), group.places, context_));
    }
    return concatenate(function.result_type(), results);
  }

  const WindowLayoutPtr layout_;
  const WindowRows rows_;
  const uint32_t begin_;
  const uint32_t end_;
  const OperatorContext context_;
  std::vector<CallState> states_;  // for each call
};

Task<WindowRows> find_partitions(SortedBatch sorted, const WindowLayout& layout,
                                 OperatorContext context) {
  return WindowRows::make(std::move(sorted), layout.partition_keys, layout.peer_keys, context);
}

Stream evaluate_in_memory(WindowLayoutPtr layout, WindowRows rows, uint32_t begin, uint32_t end,
                          OperatorContext context) {
  return Stream::from(
      std::make_shared<WindowSource>(std::move(layout), std::move(rows), begin, end, context), {},
      &context.stats);
}

// The rows of one partition, which come from several slabs.
class SpanningPartition {
 public:
  SpanningPartition(WindowLayoutPtr layout, OperatorContext context)
      : layout_(std::move(layout)), context_(context), rows_(context.memory()) {}

  Task<void> add(const SortedBatch& slab, uint32_t begin, uint32_t end) {
    if (pages_) co_return co_await pages_->append(slab, begin, end);
    co_await copy_rows(slab, begin, end);
    constexpr size_t least_paged_rows = 3;
    if (rows_.rows() < least_paged_rows ||
        bytes_to_sort(rows_) <= spill_budget(context_.query) / 2) {
      co_return;
    }
    pages_ = make_window_pages(*layout_, context_);
    const SortedBatch held = co_await take_rows();
    co_await pages_->append(held, 0, held.size());
  }

  Task<Stream> evaluate() {
    if (pages_) co_return co_await evaluate_in_pages(layout_, std::move(pages_), context_);
    WindowRows rows = co_await find_partitions(co_await take_rows(), *layout_, context_);
    const uint32_t size = rows.size();
    co_return evaluate_in_memory(layout_, std::move(rows), 0, size, context_);
  }

 private:
  Task<void> copy_rows(const SortedBatch& slab, uint32_t begin, uint32_t end) {
    const Positions all = first_positions(layout_->types.size());
    const size_t step = context_.task_rows();
    std::vector<Batch> batches(divide_up(end - begin, step));
    co_await context_.for_ranges(end - begin, step, [&](size_t from, size_t to) {
      batches[from / step] = slab.read(all, begin + from, to - from);
    });
    for (Batch& batch : batches) rows_.add(std::move(batch));
  }

  Task<SortedBatch> take_rows() { return sort_rows(rows_.take(), layout_->types, {}, context_); }

  const WindowLayoutPtr layout_;
  const OperatorContext context_;
  BatchList rows_;
  std::unique_ptr<PagedRows> pages_;  // once the rows have outgrown memory
};

class SortedWindow : public std::enable_shared_from_this<SortedWindow> {
 public:
  SortedWindow(WindowLayout layout, std::shared_ptr<SortedSlabs> slabs, OperatorContext context)
      : layout_(std::make_shared<const WindowLayout>(std::move(layout))),
        slabs_(std::move(slabs)),
        context_(context),
        partition_changes_(layout_->partition_keys) {}

  // Each slab is read when its turn comes.
  Stream remaining_results() {
    return Stream::opened_later([self = shared_from_this()] { return self->read_slab(); }, {});
  }

 private:
  Task<Stream> read_slab() {
    SortedBatch slab = co_await slabs_->next();
    const bool is_last = ++slabs_read_ == slabs_->count();
    // Forced spilling takes the last partition through pages, however few the slabs.
    const bool may_go_on = !is_last || spill_budget(context_.query) == 0;
    Stream results;
    if (slab.size() > 0) results = co_await divide(std::move(slab), may_go_on);
    results.append_rows_of(is_last ? close_partition() : remaining_results());
    co_return results;
  }

  // The results of the partitions that end in this slab. The last one stays open if it `may_go_on`.
  Task<Stream> divide(SortedBatch slab, bool may_go_on) {
    const uint32_t size = slab.size();
    const uint32_t outer_rows[] = {slab.order[0], slab.order[size - 1]};
    const Rows changes = partition_changes_.starts_in(slab.stored.batch.take(outer_rows));
    const bool continues = changes.empty() || changes.front() != 0;
    const bool is_one_partition = changes.empty() || changes.back() != 1;
    Stream results = continues ? Stream() : close_partition();
    if (is_one_partition && (continues || may_go_on)) {
      co_await add_to_partition(slab, 0, size);
      co_return results;
    }
    WindowRows rows = co_await find_partitions(std::move(slab), *layout_, context_);
    const uint32_t begin = continues ? rows.context_of(0, 1).partition_end[0] : 0;
    const uint32_t end = may_go_on ? rows.context_of(size - 1, 1).partition_begin[0] : size;
    if (continues) {
      co_await add_to_partition(rows.sorted(), 0, begin);
      results = close_partition();
    }
    if (may_go_on) co_await add_to_partition(rows.sorted(), end, size);
    if (begin < end) {
      results.append_rows_of(evaluate_in_memory(layout_, std::move(rows), begin, end, context_));
    }
    co_return results;
  }

  Task<void> add_to_partition(const SortedBatch& slab, uint32_t begin, uint32_t end) {
    if (!open_) open_ = std::make_shared<SpanningPartition>(layout_, context_);
    return open_->add(slab, begin, end);
  }

  Stream close_partition() {
    if (!open_) return {};
    return Stream::opened_later([closed = std::move(open_)] { return closed->evaluate(); }, {});
  }

  const WindowLayoutPtr layout_;
  const std::shared_ptr<SortedSlabs> slabs_;
  const OperatorContext context_;
  size_t slabs_read_ = 0;
  RunFinder partition_changes_;  // sees the first and the last row of each slab
  std::shared_ptr<SpanningPartition> open_;
};

}  // namespace

Stream evaluate_window(WindowLayout layout, std::shared_ptr<SortedSlabs> slabs,
                       OperatorContext context) {
  return std::make_shared<SortedWindow>(std::move(layout), std::move(slabs), context)
      ->remaining_results();
}

}  // namespace asofdb
