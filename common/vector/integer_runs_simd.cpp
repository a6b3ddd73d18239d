#include <algorithm>
#include <limits>

#include "common/vector/integer_runs.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/vector/integer_runs_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::pair<int64_t, int64_t> find_extremes(std::span<const int64_t> values) {
  int64_t least = std::numeric_limits<int64_t>::max();
  int64_t greatest = std::numeric_limits<int64_t>::min();
  for (const int64_t value : values) {
    least = std::min(least, value);
    greatest = std::max(greatest, value);
  }
  return {least, greatest};
}

size_t count_equal(std::span<const uint32_t> values) {
  const hn::ScalableTag<uint32_t> tag;
  size_t i = 0;
  for (; i + hn::Lanes(tag) <= values.size(); i += hn::Lanes(tag)) {
    if (!hn::AllTrue(tag, hn::Eq(hn::LoadU(tag, &values[i]), hn::Set(tag, values[0])))) break;
  }
  while (i < values.size() && values[i] == values[0]) ++i;
  return i;
}

size_t count_ascending(std::span<const int64_t> values) {
  const hn::ScalableTag<int64_t> tag;
  size_t i = 0;
  for (; i + hn::Lanes(tag) < values.size(); i += hn::Lanes(tag)) {
    const auto descends = hn::Gt(hn::LoadU(tag, &values[i]), hn::LoadU(tag, &values[i + 1]));
    if (!hn::AllFalse(tag, descends)) break;
  }
  return std::is_sorted_until(values.begin() + i, values.end()) - values.begin();
}

}  // namespace asofdb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb {

HWY_EXPORT(find_extremes);
HWY_EXPORT(count_equal);
HWY_EXPORT(count_ascending);

std::pair<int64_t, int64_t> extremes_of(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(find_extremes)(values);
}

size_t equal_prefix(std::span<const uint32_t> values) {
  return HWY_DYNAMIC_DISPATCH(count_equal)(values);
}

size_t ascending_prefix(std::span<const int64_t> values) {
  return HWY_DYNAMIC_DISPATCH(count_ascending)(values);
}

}  // namespace asofdb
#endif
