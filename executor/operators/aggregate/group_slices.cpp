#include "executor/operators/aggregate/group_slices.h"

#include <algorithm>
#include <atomic>

#include "common/types/comparable.h"
#include "executor/ordered/key_ranges.h"
#include "executor/rows/spill_budget.h"
#include "executor/scan/scan_filters.h"
#include "executor/temporal/input_chain.h"
#include "executor/temporal/timed_segment.h"
#include "functions/aggregates/ordered_set_aggregate.h"
#include "planner/plan/plan_analysis.h"
#include "planner/properties/scanned_key.h"
#include "planner/simplify/plateaus.h"
#include "planner/simplify/rising_expr.h"
#include "storage/table/table_cursor.h"
#include "storage/table/table_snapshot.h"

namespace asofdb {
namespace {

// Enough that opening the input once more costs little.
constexpr uint64_t batches_per_group_slice = 128;

bool has_much_state(const Aggregate& aggregate, uint64_t slice_rows) {
  const auto collects = [](const AggregateCall& call) {
    return call.distinct || !call.order.empty() || call.function->is_order_sensitive() ||
           OrderedSetAggregate::of(*call.function) != nullptr;
  };
  return aggregate.keys.size() > 1 || std::ranges::any_of(aggregate.calls, collects) ||
         aggregate.estimated_rows > static_cast<double>(slice_rows);
}

// Any ranges that cover the key give the right groups. The blocks' bounds only make them good ones.
class GroupSlicePlanner {
 public:
  GroupSlicePlanner(const Aggregate& aggregate, const Scan& scan, QueryContext& query)
      : aggregate_(aggregate),
        scan_(scan),
        query_(query),
        table_(query.transaction.rows.of(scan)),
        slice_rows_(query.batch_rows() * batches_per_group_slice) {}

  Task<std::optional<GroupSlices>> plan() {
    for (size_t index = 0; index < aggregate_.keys.size(); ++index) {
      const auto key =
          trace_to_scan(aggregate_.input(), aggregate_.keys[index].expr, query_.settings());
      if (!key) continue;
      if (segments_.empty()) co_await list_segments();
      GroupSlices slices{index, ranges_of(*key)};
      if (!slices.ranges.empty()) co_return slices;
    }
    co_return std::nullopt;
  }

 private:
  using Ranges = std::vector<std::shared_ptr<const ColumnFilter>>;

  Task<void> list_segments() {
    const ScanFilters filters(scan_, {}, {}, query_.functions);
    for (size_t run = 0; run < run_count; ++run) {
      TableCursor cursor(co_await table_->versions(), static_cast<Run>(run), filters.stored);
      std::ranges::move(co_await cursor.all(), std::back_inserter(segments_));
    }
  }

  // None if the key will not do.
  Ranges ranges_of(const ScannedKey& key) const {
    const std::optional<TimeSlices> slices =
        slice_column(*rising_column(*key.key, query_.settings()));
    if (!slices) return {};
    const std::vector<Value> starts = starts_of(key.key, *slices);
    if (starts.size() < 2 * query_.scheduler.worker_count()) return {};
    Ranges ranges;
    for (size_t i = 0; i <= starts.size(); ++i) {
      ColumnFilter range;
      if (i > 0) range.lower = {starts[i - 1], true};
      if (i < starts.size()) range.upper = {starts[i], false};
      ranges.push_back(std::make_shared<const ColumnFilter>(std::move(range)));
    }
    if (!bounds_its_column(key.key, *ranges[1])) return {};
    if (table_->stats(key.position).stats.null_count > 0) {
      ranges.push_back(
          std::make_shared<const ColumnFilter>(ColumnFilter{ColumnFilter::Kind::IsNull}));
    }
    return ranges;
  }

  // Nothing if many blocks would be read for several slices.
  std::optional<TimeSlices> slice_column(const Expr& column) const {
    const auto time = TimeColumn::find(make_column(column.column, column.type), false, scan_,
                                       *table_, query_.functions);
    if (!time) return std::nullopt;
    std::vector<TimedSegment> timed;
    std::vector<TimeSample> samples;
    double rows = 0;
    for (const Segment& segment : segments_) {
      if (timed.emplace_back(segment, *time).core.empty()) timed.pop_back();
      rows += segment.row_count();
    }
    const double rows_per_passing_row = std::max(rows / aggregate_.input().estimated_rows, 1.0);
    const auto rows_per_slice =
        static_cast<uint64_t>(static_cast<double>(slice_rows_) * rows_per_passing_row);
    for (const TimedSegment& each : timed) each.add_samples(rows_per_slice / 4, samples);
    TimeSlices slices(std::move(samples), rows_per_slice);
    size_t visits = 0;
    for (const TimedSegment& each : timed) {
      visits += each.slices_in(slices).size();
      if (visits > 2 * timed.size() + slices.count()) return std::nullopt;
    }
    return slices;
  }

  // The key's distinct values at the slices' starts. None if a value has too many rows for each
  // worker to group as many.
  std::vector<Value> starts_of(const ExprPtr& key, const TimeSlices& slices) const {
    constexpr size_t bytes_per_row = 128;
    const size_t max_joined_slices =
        spill_budget(query_) / (query_.scheduler.worker_count() * slice_rows_ * bytes_per_row);
    std::vector<int64_t> times;
    for (size_t slice = 1; slice < slices.count(); ++slice)
      times.push_back(slices.range(slice).first);
    if (times.empty()) return {};
    // Elsewhere, as near a change of a zone's offset, a bound on the key is a loose one on the
    // time.
    const Plateaus::Found found = Plateaus(key, query_.functions).find({times, times});
    std::vector<Value> starts;
    size_t joined_slices = 1;
    for (uint32_t i = 0; i < times.size(); ++i) {
      const bool is_new =
          found.is_plateau[i] != 0 &&
          (starts.empty() || compare_values(found.values.value_at(i), starts.back()) > 0);
      if (is_new) starts.push_back(found.values.value_at(i).retyped(key->type));
      joined_slices = is_new ? 1 : joined_slices + 1;
      if (joined_slices > max_joined_slices) return {};
    }
    return starts;
  }

  bool bounds_its_column(const ExprPtr& key, const ColumnFilter& range) const {
    if (key->is(ExprKind::Column)) return true;
    const auto inner = range_of_rising_column(key, range, query_.functions);
    return inner && inner->filter.lower && inner->filter.upper;
  }

  const Aggregate& aggregate_;
  const Scan& scan_;
  QueryContext& query_;
  const std::shared_ptr<const TableSnapshot> table_;
  const uint64_t slice_rows_;
  std::vector<Segment> segments_;
};

// Makes whatever it is given run on the worker that starts it.
class OneWorker final : public Scheduler {
 public:
  explicit OneWorker(Scheduler& pool) : pool_(pool) {}

  void post(std::coroutine_handle<> coroutine) override { pool_.post(coroutine); }
  void post_blocking(std::function<void()> call) override { pool_.post_blocking(std::move(call)); }
  size_t worker_count() const override { return 1; }
  bool should_yield() const override { return pool_.should_yield(); }
  Clock& clock() const override { return pool_.clock(); }

 private:
  Scheduler& pool_;
};

// A morsel is one of a slice's own, numbered when it is ready.
class GroupSliceSource final : public Source {
 public:
  GroupSliceSource(ColumnId key, GroupSlices slices, uint32_t key_position, GroupSlice group,
                   const OpenContext& context)
      : key_(key),
        ranges_(std::move(slices.ranges)),
        key_position_(key_position),
        group_(std::move(group)),
        scheduler_(context.query.scheduler),
        query_(context.query.for_copies(context.query.scheduler.worker_count(), scheduler_)),
        context_{query_, context.needed, {}, context.ctes} {}

  size_t max_workers() const override { return ranges_.size(); }
  std::unique_ptr<SourceReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public SourceReader {
   public:
    explicit Reader(GroupSliceSource& source) : source_(source) {}

    Task<std::optional<MorselIndex>> next_morsel() override {
      while (!reader_ || !co_await reader_->next_morsel()) {
        reader_.reset();
        groups_.reset();
        slice_ = source_.next_slice_++;
        if (slice_ >= source_.ranges_.size()) co_return std::nullopt;
        OpenContext context = source_.context_;
        context.filters = {{source_.key_, source_.ranges_[slice_]}};
        groups_ = co_await source_.group_(std::move(context));
        co_await groups_->prepare();
        reader_ = groups_->open();
      }
      co_return source_.next_morsel_++;
    }

    // The input may have let some rows of other slices through.
    std::optional<Batch> next_batch() override {
      std::optional<Batch> groups = reader_->next_batch();
      if (!groups || groups->size == 0) return groups;
      return keep_in_range(*std::move(groups), source_.key_position_, *source_.ranges_[slice_]);
    }

   private:
    GroupSliceSource& source_;
    size_t slice_ = 0;
    std::shared_ptr<Source> groups_;
    std::unique_ptr<SourceReader> reader_;
  };

  const ColumnId key_;
  const std::vector<std::shared_ptr<const ColumnFilter>> ranges_;
  const uint32_t key_position_;
  const GroupSlice group_;
  OneWorker scheduler_;
  QueryContext query_;
  const OpenContext context_;
  std::atomic<size_t> next_slice_ = 0;
  std::atomic<MorselIndex> next_morsel_ = 0;
};

}  // namespace

Task<std::optional<GroupSlices>> plan_group_slices(const Aggregate& aggregate,
                                                   const OpenContext& context) {
  QueryContext& query = context.query;
  const uint64_t slice_rows = query.batch_rows() * batches_per_group_slice;
  const auto least_rows = static_cast<double>(2 * query.scheduler.worker_count() * slice_rows);
  if (aggregate.keys.empty() || aggregate.input().estimated_rows < least_rows ||
      !aggregate.grouping_sets.empty() || !context.filters.empty() ||
      !has_much_state(aggregate, slice_rows) || is_volatile_plan(aggregate)) {
    co_return std::nullopt;
  }
  const auto* scan = InputChain(aggregate.input()).base().as<Scan>();
  if (scan == nullptr || scan->leading) co_return std::nullopt;
  GroupSlicePlanner planner(aggregate, *scan, query);
  co_return co_await planner.plan();
}

std::shared_ptr<Source> open_group_slices(const Aggregate& aggregate, GroupSlices slices,
                                          uint32_t key_position, GroupSlice group,
                                          OpenContext context) {
  const ColumnId key = aggregate.keys[slices.key].column;
  return std::make_shared<GroupSliceSource>(key, std::move(slices), key_position, std::move(group),
                                            context);
}

}  // namespace asofdb
