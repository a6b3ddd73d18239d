#pragma once

#include <span>
#include <vector>

#include "common/vector/vector_builder.h"
#include "executor/operators/window/window_functions.h"

// Medians and other quantiles of frames. Aggregate states would copy every frame's values, so these
// calls slide one SlidingRanks over a stretch of rows that is about as long as the frames are.
namespace asofdb {

// What some consecutive rows ask for.
struct QuantileFrames {
  std::vector<PlaceRanges> parts;
  Vector fractions;

  uint32_t size() const { return fractions.size(); }
};

struct PlaceSpan {
  uint32_t begin;
  uint32_t end;

  uint32_t size() const { return end - begin; }
};

// The places of all the frames.
PlaceSpan span_of(std::span<const QuantileFrames> stretch);

// A result for each item of `stretch`. `values` are those of its span, which starts at `first`:
// flat, and NULL where FILTER does not pass.
std::vector<Vector> slide_quantiles(std::span<const QuantileFrames> stretch, const Vector& values,
                                    uint32_t first, OperatorContext context);

// Row i lies weights[i] of the way from lows[i] to highs[i], and is NULL if lows[i] is.
Vector interpolate_quantiles(const Vector& lows, const Vector& highs,
                             std::span<const double> weights, MemoryPool& pool);

// One call's results at places [begin, end) of rows that are in memory.
class FrameQuantiles {
 public:
  // The call and the rows must outlive this.
  FrameQuantiles(const PlacedWindowCall& call, const WindowRows& rows, PlaceSpan places,
                 OperatorContext context)
      : call_(call), rows_(rows), places_(places), context_(context) {}

  // Computes them all, if frames may be too long for each batch to rank its own.
  Task<void> prepare();
  // Thread-safe. For one batch; they start every batch_rows places.
  Vector read(uint32_t first, uint32_t count) const;

 private:
  std::vector<uint32_t> stretch_starts() const;
  QuantileFrames frames_at(uint32_t first, uint32_t count) const;
  std::vector<Vector> compute(PlaceSpan stretch) const;

  const PlacedWindowCall& call_;
  const WindowRows& rows_;
  const PlaceSpan places_;
  const OperatorContext context_;
  uint32_t longest_frame_ = 0;
  std::vector<Vector> prepared_;  // for each batch, or for none
};

}  // namespace asofdb
