#include "executor/operators/window_join/window_runs.h"

#include <algorithm>
#include <limits>

#include "common/memory/memory_budget.h"
#include "executor/operators/window_join/slice_feed.h"
#include "executor/temporal/sliced_runs.h"
#include "planner/ranges/range_conditions.h"

namespace asofdb {
namespace {

// Neighbouring runs both read one window's width of right rows. A run spans this many windows, so
// that the overlap is a small part of its work.
constexpr double windows_per_run = 3;

size_t bytes_per_left_row(const WindowJoin& node, const RangeShape& shape) {
  constexpr size_t bytes_for_edges = 120;
  size_t bytes = bytes_for_edges;
  for (const Type type : shape.left.payload_types()) bytes += type.width();
  for (const AggregateCall& call : node.calls) {
    bytes += 2 * call.function->state_size() + call.function->result_type().width();
  }
  return bytes;
}

struct SideSample {
  Ordinal time;
  uint64_t left_rows;
  uint64_t rows;
};

// By the left time. The right rows count too, so that a few left rows still keep all workers busy.
std::vector<SideSample> samples_of_both(const RangeSides& sides) {
  std::vector<TimeSample> left;
  std::vector<TimeSample> right;
  sides.left->add_samples(left);
  sides.right->add_samples(right);
  std::vector<SideSample> samples;
  for (const auto& [time, rows] : left) samples.push_back({time, rows, rows});
  const Int128 offset = sides.setup->shape.leading_bound().offset;
  const OrdinalRange within = sides.left->time_range();
  for (const auto& [time, rows] : right) {
    const Int128 shifted = time - offset;
    if (shifted < within.first || shifted > within.last) continue;
    samples.push_back({static_cast<Ordinal>(shifted), 0, rows});
  }
  std::ranges::sort(samples, {}, &SideSample::time);
  return samples;
}

// `width` is that of a window.
TimeSlices cut_runs(const RangeSides& sides, double width, uint64_t max_left_rows) {
  const JoinContext& join = sides.setup->context;
  const std::vector<SideSample> samples = samples_of_both(sides);
  uint64_t all_rows = 0;
  for (const SideSample& sample : samples) all_rows += sample.rows;
  const uint64_t max_rows = all_rows / (3 * join.query.scheduler.worker_count());
  std::vector<TimeSample> starts;
  SideSample run{};
  for (const SideSample& sample : samples) {
    const auto duration = static_cast<double>(Int128{sample.time} - run.time);
    const bool is_long = duration >= width * windows_per_run || run.rows >= max_rows;
    if (starts.empty() || run.left_rows >= max_left_rows ||
        (run.rows >= join.slice_rows() && is_long)) {
      starts.push_back({sample.time, 1});
      run = {sample.time};
    }
    run.left_rows += sample.left_rows;
    run.rows += sample.rows;
  }
  return {std::move(starts), 1};
}

TimeSlices cut_right_side(const RangeSides& sides) {
  if (!sides.sought_ranges.empty()) {
    return SlicePlan(*sides.right, 0, *sides.setup).right_slices_around(sides.sought_ranges);
  }
  std::vector<TimeSample> samples;
  sides.right->add_samples(samples);
  const JoinContext& join = sides.setup->context;
  // A side that is partitioned has a piece of each slice in each of its runs.
  return {std::move(samples), fed_slice_rows(join) * (sides.right->needs_sort() ? 4 : 1)};
}

}  // namespace

WindowRuns WindowRuns::plan(const WindowJoin& node, const RangeSides& sides) {
  const JoinContext& join = sides.setup->context;
  const size_t row_bytes = bytes_per_left_row(node, sides.setup->shape);
  const size_t affordable = budget::asof_slices.of(join.query.memory.limit()) / row_bytes /
                            join.query.scheduler.worker_count();
  const uint64_t max_left_rows = std::clamp<uint64_t>(affordable, 1, join.slice_rows() * 2);
  // Ordinals of floats do not keep distances.
  const std::optional<double> width =
      node.range.right_time()->type.is_float() ? std::nullopt : band_width(node.range);
  TimeSlices left =
      cut_runs(sides, width.value_or(std::numeric_limits<double>::infinity()), max_left_rows);
  const auto run_rows = static_cast<uint64_t>(node.left().estimated_rows) / left.count();
  return {std::move(left), cut_right_side(sides), std::min(run_rows, max_left_rows) * row_bytes};
}

}  // namespace asofdb
