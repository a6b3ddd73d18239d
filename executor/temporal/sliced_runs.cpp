#include "executor/temporal/sliced_runs.h"

#include <algorithm>

#include "common/memory/memory_budget.h"
#include "executor/temporal/history_builder.h"
#include "executor/temporal/slice_payload.h"

namespace asofdb {
namespace {

constexpr size_t sliced_row_bytes = 64;

Ordinal nearest_ordinal(Int128 time) {
  return static_cast<Ordinal>(std::clamp<Int128>(time, earliest_ordinal, latest_ordinal));
}

class SlicedRuns final : public RunSupply {
 public:
  SlicedRuns(std::shared_ptr<const RangeSetup> setup, const SlicePlan& plan, SlicedSide left,
             SlicedSide right)
      : setup_(std::move(setup)),
        history_rows_(std::min(plan.rows_per_run() * 2, plan.max_history_rows())),
        left_(std::move(left)),
        right_(std::move(right)) {}

  Task<void> prepare() override {
    // A worker takes the memory for a whole run in one step, so the query queues beforehand.
    const QueryContext& query = setup_->context.query;
    const size_t runs_held = std::min(run_count() - 1, query.scheduler.worker_count());
    if (query.needs_admission(runs_held * history_rows_ * sliced_row_bytes / 2)) {
      co_await query.admission();
    }
    co_await left_.side->divide(left_.slices, SliceOrder::Ascending);
    co_await right_.side->divide(right_.slices, SliceOrder::Ascending);
  }
  size_t run_count() const override { return left_.slices.count(); }
  std::unique_ptr<RunReader> open() override { return std::make_unique<Reader>(*this); }

 private:
  class Reader final : public RunReader {
   public:
    explicit Reader(SlicedRuns& runs)
        : runs_(runs),
          join_(runs.setup_->context),
          shape_(runs.setup_->shape),
          left_(runs.left_.side->open()),
          right_(runs.right_.side->open()),
          left_rows_(join_.memory()),
          left_payload_(shape_.left.payload_types(), join_),
          builder_(shape_.right.payload_types(), join_) {}

    Task<void> read_run(size_t index, LeftRun& run) override {
      run.payload = {};
      co_await left_->read(index, left_rows_);
      if (left_rows_.size() == 0) co_return;
      left_payload_.decode_all(*left_, left_rows_, 0);
      shape_.fill_run(left_rows_.keys, left_payload_.finish(), run);
      slices_ = numbers_covered(run, slices_of(run.first_times, 0),
                                slices_of(run.last_times, runs_.right_.slices.count() - 1));
      next_slice_ = 0;
    }

    Task<std::shared_ptr<const KeyHistory>> next_history() override {
      while (has_more_histories() && builder_.size() < runs_.history_rows_) {
        join_.query.check_in();
        co_await builder_.add_slice(*right_, slices_[next_slice_++]);
      }
      co_return builder_.finish();
    }
    bool has_more_histories() const override { return next_slice_ < slices_.size(); }

   private:
    std::vector<uint32_t> slices_of(std::span<const Ordinal> times, size_t if_unbounded) const {
      std::vector<uint32_t> slices(left_rows_.size(), if_unbounded);
      runs_.right_.slices.locate(times, slices.data());
      return slices;
    }

    SlicedRuns& runs_;
    const JoinContext& join_;
    const RangeShape& shape_;
    std::unique_ptr<SideReader> left_;
    std::unique_ptr<SideReader> right_;
    SliceRows left_rows_;
    SlicePayload left_payload_;
    HistoryBuilder builder_;
    std::vector<uint32_t> slices_;  // of the right side, that the run touches
    size_t next_slice_ = 0;
  };

  std::shared_ptr<const RangeSetup> setup_;
  uint64_t history_rows_;
  SlicedSide left_;
  SlicedSide right_;
};

}  // namespace

SlicePlan::SlicePlan(const Side& right, double width, const RangeSetup& setup)
    : join_(setup.context),
      offset_(setup.shape.leading_bound().offset),
      width_(static_cast<Int128>(std::clamp(width, 0.0, 0x1p64))) {
  right.add_samples(samples_);
  std::ranges::sort(samples_, {}, &TimeSample::time);
  for (const TimeSample& sample : samples_) right_rows_ += sample.rows;
  rows_in_range_ = measure_rows_in_range();
  const QueryContext& query = join_.query;
  const size_t affordable = budget::asof_slices.of(query.memory.limit()) / sliced_row_bytes /
                            query.scheduler.worker_count();
  max_history_rows_ =
      std::clamp<uint64_t>(affordable, join_.slice_rows() / 4, join_.slice_rows() * 16);
}

// On average, for a range that starts at a right row.
uint64_t SlicePlan::measure_rows_in_range() const {
  double total = 0;
  uint64_t within = 0;
  auto end = samples_.begin();
  for (const TimeSample& sample : samples_) {
    for (; end != samples_.end() && end->time <= sample.time + width_; ++end) within += end->rows;
    within -= sample.rows;
    total += static_cast<double>(within) * static_cast<double>(sample.rows);
  }
  return static_cast<uint64_t>(total / static_cast<double>(std::max<uint64_t>(right_rows_, 1)));
}

// Each run reads one range's worth of rows that the next reads too, so runs grow with the ranges.
uint64_t SlicePlan::rows_per_run() const {
  const uint64_t usual = std::min(join_.slice_rows(), max_history_rows_ / 2);
  uint64_t rows = std::min(rows_in_range_ * 3, right_rows_ / join_.query.scheduler.worker_count());
  if (are_ranges_short()) rows = std::min(rows, max_history_rows_ / 2);
  return std::max(rows, usual);
}

TimeSlices SlicePlan::left_slices(const Side& left) const {
  std::vector<TimeSample> samples;
  left.add_samples(samples);
  for (const auto& [time, rows] : samples_) {
    samples.push_back({nearest_ordinal(time - offset_), rows});
  }
  return {std::move(samples), rows_per_run()};
}

TimeSlices SlicePlan::right_slices_for_band(const TimeSlices& left) const {
  std::vector<Int128> cuts;
  for (size_t slice = 1; slice < left.count(); ++slice) {
    const Int128 start = left.range(slice).first + offset_;
    cuts.insert(cuts.end(), {start, start + width_});
  }
  return right_slices_at(cuts);
}

// Reading through it costs about as much as starting on another slice. The median ignores
// infinities and pauses.
Int128 SlicePlan::negligible_gap() const {
  std::vector<Int128> gaps;
  for (size_t i = 1; i < samples_.size(); ++i) {
    const Int128 duration = Int128{samples_[i].time} - samples_[i - 1].time;
    gaps.push_back(duration * join_.query.batch_rows() /
                   (2 * std::max<uint64_t>(samples_[i - 1].rows, 1)));
  }
  std::ranges::sort(gaps);
  return gaps.empty() ? 0 : gaps[gaps.size() / 2];
}

TimeSlices SlicePlan::right_slices_around(std::vector<OrdinalRange> ranges) const {
  std::ranges::sort(ranges, {}, &OrdinalRange::first);
  const Int128 gap = negligible_gap();
  std::vector<Int128> cuts;
  for (const auto& [first, last] : ranges) {
    if (cuts.empty() || first > cuts.back() + gap) cuts.insert(cuts.end(), {first, first});
    cuts.back() = std::max(cuts.back(), Int128{last} + 1);
  }
  return right_slices_at(cuts);
}

// With more cuts wherever a slice would be too large.
TimeSlices SlicePlan::right_slices_at(const std::vector<Int128>& cuts) const {
  const uint64_t slice_rows = std::min(join_.slice_rows(), max_history_rows_ / 2);
  std::vector<TimeSample> samples = samples_;
  // A slice starts at the sample that follows a full one.
  for (const Int128 cut : cuts) {
    samples.push_back({nearest_ordinal(cut - 1), slice_rows});
    samples.push_back({nearest_ordinal(cut), 0});
  }
  return {std::move(samples), slice_rows};
}

std::shared_ptr<RunSupply> make_sliced_runs(std::shared_ptr<const RangeSetup> setup,
                                            const SlicePlan& plan, SlicedSide left,
                                            SlicedSide right) {
  return std::make_shared<SlicedRuns>(std::move(setup), plan, std::move(left), std::move(right));
}

}  // namespace asofdb
