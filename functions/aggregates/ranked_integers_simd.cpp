#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "common/hash.h"
#include "functions/aggregates/float_order.h"
#include "functions/aggregates/ranked_integers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "functions/aggregates/ranked_integers_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Appends the values from `low` to `high` to `kept`, and returns how many are below those.
size_t keep_between(std::span<const int64_t> values, int64_t low, int64_t high,
                    PodArray<int64_t>& kept) {
  constexpr size_t step = 1024;
  const hn::CappedTag<int64_t, buffer_padding / sizeof(int64_t)> tag;
  size_t below = 0;
  size_t i = 0;
  while (i + hn::Lanes(tag) <= values.size()) {
    int64_t* next = kept.extend(step);
    for (const size_t end = std::min(i + step, values.size()); i + hn::Lanes(tag) <= end;
         i += hn::Lanes(tag)) {
      const auto some = hn::LoadU(tag, &values[i]);
      const auto is_below = hn::Lt(some, hn::Set(tag, low));
      const auto is_kept = hn::Not(hn::Or(is_below, hn::Gt(some, hn::Set(tag, high))));
      hn::StoreU(hn::Compress(some, is_kept), tag, next);
      next += hn::CountTrue(tag, is_kept);
      below += hn::CountTrue(tag, is_below);
    }
    kept.resize(next - kept.data());
  }
  for (const int64_t value : values.subspan(i)) {
    if (value < low) ++below;
    if (value >= low && value <= high) kept.push_back(value);
  }
  return below;
}

}  // namespace asofdb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb {

HWY_EXPORT(keep_between);

int64_t RankedIntegers::at_rank(uint32_t rank) {
  // A few selections among many values are cheaper than a sort.
  constexpr int max_selections = 6;
  constexpr uint32_t least_size = 1024;
  if (!has_sorted(rank) && size() >= least_size && ++selections_ <= max_selections) {
    sort_around(rank);
  }
  if (!has_sorted(rank)) {
    sorted_.clear();
    sorted_.append(values_);
    sort_order_keys(sorted_);
    first_sorted_rank_ = 0;
  }
  return sorted_[rank - first_sorted_rank_];
}

void RankedIntegers::sort_around(uint32_t rank) {
  const auto count = static_cast<int64_t>(std::pow(size(), 2.0 / 3) / 2);
  PodArray<int64_t> sample(nullptr, count);
  for (int64_t i = 0; i < count; ++i) sample[i] = values_[(hash_integer(i) >> 32) * size() >> 32];
  sort_order_keys(sample);

  // The rank's place in the sample is binomial. This allows three standard deviations.
  const double share = static_cast<double>(rank) / size();
  const double mean = share * static_cast<double>(count);
  const double margin = 3 * std::sqrt(mean * (1 - share)) + 2;
  const auto first = static_cast<int64_t>(std::floor(mean - margin));
  const auto last = static_cast<int64_t>(mean + margin);
  const int64_t low = first < 0 ? std::numeric_limits<int64_t>::min() : sample[first];
  const int64_t high = last >= count ? std::numeric_limits<int64_t>::max() : sample[last];

  sorted_.clear();
  first_sorted_rank_ = HWY_DYNAMIC_DISPATCH(keep_between)(values_, low, high, sorted_);
  sort_order_keys(sorted_);
}

}  // namespace asofdb
#endif
