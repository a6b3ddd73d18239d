#include "planner/estimate/range_estimates.h"

#include <algorithm>
#include <cmath>

#include "functions/expr/expr_analysis.h"

namespace asofdb {
namespace {

constexpr double one_bound_share = 1.0 / 3;
// For a band of values whose span is not known.
constexpr double assumed_band_share = 0.01;

// The two operands that one side has in a lower and an upper bound.
class SideExtent {
 public:
  SideExtent(const ExprPtr& start, const ExprPtr& end, const ColumnEstimates& columns)
      : start_(rough_shift(start)),
        end_(rough_shift(end)),
        first_(columns.of(*start_.base)),
        last_(columns.of(*end_.base)) {}

  // Otherwise it is one value, moved by constants.
  bool is_interval() const { return !same_expr(*start_.base, *end_.base); }
  // These are in the units of the start.
  double constant_length() const { return end_.shift * start_.scale / end_.scale - start_.shift; }
  double span() const {
    // The span of a fixed numeric is that of its unscaled integers.
    const double scale = start_.scale / std::pow(10.0, start_.base->type.scale);
    return first_.span ? (first_.span->high - first_.span->low) * scale : 0;
  }
  double scale() const { return start_.scale; }
  double end_scale() const { return end_.scale; }

  // A key's intervals are taken to follow one another, so that each time lies in one.
  double covered_share(double key_share) const {
    if (!is_interval()) return 0;
    return 1 / std::max(std::min(first_.source_rows, last_.source_rows) * key_share, 1.0);
  }

 private:
  RoughShift start_;
  RoughShift end_;
  ColumnEstimate first_;
  ColumnEstimate last_;
};

// As in `a.x < b.x AND a.y > b.y`, where x and y are no ends of an interval.
bool are_unrelated(const TimeBound& lower, const TimeBound& upper, const ColumnEstimates& columns) {
  const void* stored = columns.of(*lower.left).stored;
  return lower.left->type.is_number() != upper.left->type.is_number() ||
         lower.left->type.is_float() != upper.left->type.is_float() ||
         (stored != nullptr && stored == columns.of(*lower.right).stored);
}

double share_within(const TimeRange& range, double key_share, const ColumnEstimates& columns) {
  const double independent = std::pow(one_bound_share, range.bounds.size());
  const bool starts_upper = range.bounds.front().is_upper;
  if (starts_upper == range.bounds.back().is_upper) return independent;
  const TimeBound& lower = starts_upper ? range.bounds.back() : range.bounds.front();
  const TimeBound& upper = starts_upper ? range.bounds.front() : range.bounds.back();
  const SideExtent left(lower.left, upper.left, columns);
  const SideExtent right(upper.right, lower.right, columns);
  if (left.is_interval() && right.is_interval() && are_unrelated(lower, upper, columns)) {
    return independent;
  }
  // In the units of the lower bound, which may not be those of the upper.
  const double per_upper_unit = left.scale() / left.end_scale();
  double width =
      static_cast<double>(upper.offset) * per_upper_unit - static_cast<double>(lower.offset);
  if (!left.is_interval()) width += left.constant_length();
  if (!right.is_interval()) width += right.constant_length() * per_upper_unit;
  const double step = lower.left->type.is_float() ? 0 : left.scale();
  const double span = std::max(left.span(), right.span() * per_upper_unit);
  double share = left.covered_share(key_share) + right.covered_share(key_share);
  if (share == 0 || width > 0) {
    share += span > 0 ? (std::max(width, 0.0) + step) / (span + step) : assumed_band_share;
  }
  return std::isfinite(share) ? std::min(share, one_bound_share) : independent;
}

}  // namespace

std::optional<EstimatedRange> narrowest_range(const ExprList& conjuncts, const ColumnSet& right,
                                              double key_share, const ColumnEstimates& columns) {
  std::optional<EstimatedRange> best;
  for (RangeCondition& condition : range_conditions(conjuncts, right, columns.context())) {
    const double share = share_within(condition.range, key_share, columns);
    if (!best || share < best->share) best = {std::move(condition), share};
  }
  return best;
}

}  // namespace asofdb
