#include <algorithm>

#include "executor/temporal/sort_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/temporal/sort_kernels_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

void pack_times(uint64_t* times, size_t size, uint64_t first, int bits) {
  for (size_t i = 0; i < size; ++i) times[i] = (times[i] - first) << bits | i;
}

void unpack_times(uint64_t* HWY_RESTRICT times, size_t size, uint64_t first, int bits,
                  uint32_t* HWY_RESTRICT positions) {
  for (size_t i = 0; i < size; ++i) {
    positions[i] = static_cast<uint32_t>(times[i] & ((uint64_t{1} << bits) - 1));
    times[i] = (times[i] >> bits) + first;
  }
}

// Orders values 0 and 1, 2 and 3, and so on. Returns whether any moved.
bool order_pairs(uint64_t* values, size_t size) {
  size_t i = 0;
  bool has_moved = false;
#if HWY_TARGET != HWY_SCALAR
  const hn::ScalableTag<uint64_t> tag;
  auto changes = hn::Zero(tag);
  for (; i + hn::Lanes(tag) <= size; i += hn::Lanes(tag)) {
    const auto pairs = hn::LoadU(tag, values + i);
    const auto swapped = hn::Reverse2(tag, pairs);
    const auto ordered = hn::OddEven(hn::Max(pairs, swapped), hn::Min(pairs, swapped));
    changes = hn::Or(changes, hn::Xor(pairs, ordered));
    hn::StoreU(ordered, tag, values + i);
  }
  has_moved = !hn::AllTrue(tag, hn::Eq(changes, hn::Zero(tag)));
#endif
  for (; i + 1 < size; i += 2) {
    if (values[i] <= values[i + 1]) continue;
    std::swap(values[i], values[i + 1]);
    has_moved = true;
  }
  return has_moved;
}

}  // namespace asofdb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb {

HWY_EXPORT(pack_times);
HWY_EXPORT(unpack_times);
HWY_EXPORT(order_pairs);

void pack_with_positions(std::span<uint64_t> times, uint64_t first, int position_bits) {
  HWY_DYNAMIC_DISPATCH(pack_times)(times.data(), times.size(), first, position_bits);
}

void unpack_positions(std::span<uint64_t> times, uint64_t first, int position_bits,
                      uint32_t* positions) {
  HWY_DYNAMIC_DISPATCH(unpack_times)(times.data(), times.size(), first, position_bits, positions);
}

// Odd-even transposition sort, on a part at a time that fits the first-level cache.
bool sort_jittered(std::span<uint64_t> values) {
  constexpr size_t part_size = 2048;
  // A pass moves a value by one place, so parts overlap by as many.
  constexpr size_t max_passes = 64;
  for (size_t sorted = 0; sorted < values.size(); sorted += part_size) {
    const size_t begin = sorted - std::min(sorted, max_passes);
    const size_t end = std::min(sorted + part_size, values.size());
    for (size_t pass = 0;; ++pass) {
      if (pass == max_passes) return false;
      const size_t first = begin + pass % 2;
      if (!HWY_DYNAMIC_DISPATCH(order_pairs)(values.data() + first, end - first) && pass > 0) break;
    }
    if (begin > 0 && values[begin - 1] > values[begin]) return false;
  }
  return true;
}

}  // namespace asofdb
#endif
