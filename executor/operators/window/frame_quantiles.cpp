#include "executor/operators/window/frame_quantiles.h"

#include <algorithm>
#include <tuple>

#include "executor/operators/window/sliding_ranks.h"
#include "functions/aggregates/percentiles.h"
#include "functions/check_cancellation.h"
#include "functions/expr/truth.h"

namespace asofdb {
namespace {

Vector slide_through(const QuantileFrames& frames, SlidingRanks& ranks, const Vector& values,
                     MemoryPool& pool) {
  const uint32_t count = frames.size();
  const PodArray<uint32_t> lows(nullptr, count);
  const PodArray<uint32_t> highs(nullptr, count);
  const PodArray<double> weights(nullptr, count);
  for (uint32_t i = 0; i < count; ++i) {
    ranks.move_to(frames.parts, i);
    if (ranks.size() == 0 || frames.fractions.is_null(i)) {
      lows[i] = highs[i] = null_row;
      weights[i] = 0;
      continue;
    }
    const auto [rank, weight] =
        continuous_percentile(checked_fraction(frames.fractions.at<double>(i)), ranks.size());
    if (weight == 0) {
      lows[i] = highs[i] = ranks.row_at(rank);
    } else {
      std::tie(lows[i], highs[i]) = ranks.rows_from(rank);
    }
    weights[i] = weight;
  }
  return interpolate_quantiles(take_or_null(values, lows).flattened(),
                               take_or_null(values, highs).flattened(), weights, pool);
}

}  // namespace

PlaceSpan span_of(std::span<const QuantileFrames> stretch) {
  PlaceSpan span{null_row, 0};
  for (const QuantileFrames& frames : stretch) {
    span.begin = std::min(span.begin, std::ranges::min(frames.parts.front().begin));
    span.end = std::max(span.end, std::ranges::max(frames.parts.back().end));
  }
  return span;
}

std::vector<Vector> slide_quantiles(std::span<const QuantileFrames> stretch, const Vector& values,
                                    uint32_t first, OperatorContext context) {
  SlidingRanks ranks(values, first, context.memory());
  std::vector<Vector> results;
  for (const QuantileFrames& frames : stretch) {
    check_cancellation(context.query.functions);
    results.push_back(slide_through(frames, ranks, values, context.memory()));
  }
  return results;
}

Vector interpolate_quantiles(const Vector& lows, const Vector& highs,
                             std::span<const double> weights, MemoryPool& pool) {
  VectorBuilder results(lows.type(), lows.size(), &pool);
  if (lows.type().is(TypeId::Float8)) {
    const auto* low = lows.values<double>();
    const auto* high = highs.values<double>();
    auto* result = results.values<double>();
    for (size_t i = 0; i < weights.size(); ++i) {
      result[i] = interpolate_percentile(low[i], high[i], weights[i]);
    }
    results.add_nulls_of(lows);
    return results.finish();
  }
  for (uint32_t i = 0; i < weights.size(); ++i) {
    const Value low = lows.value_at(i);
    results.set_value(
        i, weights[i] == 0 ? low : interpolate_percentile(low, highs.value_at(i), weights[i]));
  }
  return results.finish();
}

Task<void> FrameQuantiles::prepare() {
  const uint32_t batch_rows = context_.query.batch_rows();
  longest_frame_ =
      std::min<uint64_t>(rows_.largest_partition(), call_.frames.max_rows().value_or(null_row));
  if (longest_frame_ <= batch_rows) co_return;
  prepared_.resize(divide_up(places_.size(), batch_rows));
  const std::vector<uint32_t> starts = stretch_starts();
  co_await context_.for_each(starts.size() - 1, [&](size_t i) {
    std::ranges::move(compute({starts[i], starts[i + 1]}),
                      prepared_.begin() + (starts[i] - places_.begin) / batch_rows);
  });
}

// A stretch is four times as long as its first frame, but ends with the partition, or the batch, if
// that is sooner. So all the stretches together rank each row only a few times.
std::vector<uint32_t> FrameQuantiles::stretch_starts() const {
  const uint32_t batch_rows = context_.query.batch_rows();
  std::vector<uint32_t> starts{places_.begin};
  while (starts.back() < places_.end) {
    const uint32_t first = starts.back();
    const QuantileFrames frame = frames_at(first, 1);
    const size_t rows = std::clamp<size_t>(size_t{4} * span_of({&frame, 1}).size(), 1,
                                           rows_.context_of(first, 1).partition_end[0] - first);
    starts.push_back(
        std::min<size_t>(first + divide_up(rows, batch_rows) * batch_rows, places_.end));
  }
  return starts;
}

Vector FrameQuantiles::read(uint32_t first, uint32_t count) const {
  if (!prepared_.empty()) return prepared_[(first - places_.begin) / context_.query.batch_rows()];
  // A shorter stretch sorts faster, and leaves fewer empty words in the bitmap.
  constexpr uint32_t least_rows = 512;
  const uint32_t step = std::max(std::bit_ceil(4 * longest_frame_), least_rows);
  std::vector<Vector> pieces;
  for (uint32_t done = 0; done < count; done += step) {
    pieces.push_back(compute({first + done, first + std::min(done + step, count)})[0]);
  }
  return concatenate(pieces[0].type(), pieces);
}

QuantileFrames FrameQuantiles::frames_at(uint32_t first, uint32_t count) const {
  return {call_.frames.find_parts(rows_, rows_.context_of(first, count)),
          call_.args[0].read(rows_.sorted(), first, count)};
}

std::vector<Vector> FrameQuantiles::compute(PlaceSpan places) const {
  const uint32_t batch_rows = context_.query.batch_rows();
  std::vector<QuantileFrames> stretch;
  for (size_t first = places.begin; first < places.end; first += batch_rows) {
    stretch.push_back(frames_at(first, std::min<size_t>(batch_rows, places.end - first)));
  }
  const PlaceSpan span = span_of(stretch);
  const auto read = [&](const Operand& operand) {
    return operand.read(rows_.sorted(), span.begin, span.size());
  };
  Vector values = read(call_.args[1]).flattened();
  if (call_.filter) values = null_unless(read(*call_.filter), values);
  return slide_quantiles(stretch, values, span.begin, context_);
}

}  // namespace asofdb
