#include <algorithm>
#include <bit>

#include "common/vector/indexed_loop.h"
#include "executor/operators/asof/sweep_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/operators/asof/sweep_kernels_simd.cpp"
#include <hwy/foreach_target.h>
// Must follow foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace asofdb::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr uint32_t key_window = 64;
// For when there are too many keys for the cache.
constexpr size_t prefetch_rows = 24;

// Merges a share of the left rows with the right ones. Each step depends on the one before, so
// several merges run interleaved.
struct MergeCursor {
  size_t left;
  size_t right;

  // Passes up to a window of right rows, and moves to the next left row if fewer precede this one.
  HWY_INLINE void step(const Ordinal* left_times, const Ordinal* right_times, Ordinal bias,
                       uint32_t* counts) {
    const hn::CappedTag<Ordinal, merge_window> tag;
    const auto limit = hn::Set(tag, left_times[left] + bias);
    size_t passed = 0;
    HWY_UNROLL(8)
    for (size_t lane = 0; lane < merge_window; lane += hn::Lanes(tag)) {
      passed += hn::CountTrue(tag, hn::Lt(hn::LoadU(tag, right_times + right + lane), limit));
    }
    right += passed;
    counts[left] = static_cast<uint32_t>(right);
    left += 1 - passed / merge_window;
  }
};

void count_preceding_rows(std::span<const Ordinal> left, std::span<const Ordinal> right,
                          bool or_equal, uint32_t* HWY_RESTRICT counts) {
  // "Not after t" is "before t + 1", for every time but the last.
  const Ordinal bias = or_equal ? 1 : 0;
  size_t size = left.size();
  while (or_equal && size > 0 && left[size - 1] == latest_ordinal) {
    counts[--size] = static_cast<uint32_t>(right.size());
  }
  if (size == 0) return;
  constexpr size_t streams = 4;
  MergeCursor cursors[streams];
  size_t ends[streams];
  for (size_t i = 0; i < streams; ++i) {
    const size_t first = size * i / streams;
    const auto start = std::lower_bound(right.begin(), right.end(), left[first]);
    cursors[i] = {first, static_cast<size_t>(start - right.begin())};
    ends[i] = size * (i + 1) / streams;
  }
  while (true) {
    size_t safe_steps = size;
    HWY_UNROLL(4)
    for (size_t i = 0; i < streams; ++i)
      safe_steps = std::min(safe_steps, ends[i] - cursors[i].left);
    if (safe_steps == 0) break;
    for (; safe_steps > 0; --safe_steps) {
      HWY_UNROLL(4)
      for (MergeCursor& cursor : cursors) cursor.step(left.data(), right.data(), bias, counts);
    }
  }
  HWY_UNROLL(4)
  for (size_t i = 0; i < streams; ++i) {
    while (cursors[i].left < ends[i]) cursors[i].step(left.data(), right.data(), bias, counts);
  }
}

// A bit for each of a window's keys that equals `key`.
HWY_INLINE uint64_t find_key(const KeyId* window, KeyId key) {
  const hn::CappedTag<KeyId, key_window> tag;
  const auto wanted = hn::Set(tag, key);
  uint64_t found = 0;
  HWY_UNROLL(8)
  for (size_t lane = 0; lane < key_window; lane += hn::Lanes(tag)) {
    uint64_t part = 0;
    hn::StoreMaskBits(tag, hn::Eq(hn::LoadU(tag, window + lane), wanted),
                      reinterpret_cast<uint8_t*>(&part));
    found |= part << lane;
  }
  return found;
}

HWY_INLINE void prefetch_window(std::span<const KeyId> keys, size_t begin,
                                const uint32_t* closest) {
  if (begin + key_window > keys.size()) return;
  for (const KeyId key : keys.subspan(begin, key_window)) __builtin_prefetch(closest + key);
}

// `closest` advances a window of right rows at a time, and left rows search the current window.
// The extra bit in each count of zeros spares it a branch on zero.
void match_rows_backward(std::span<const KeyId> left, std::span<const KeyId> right,
                         std::span<uint32_t> closest_rows, uint32_t* HWY_RESTRICT matches) {
  uint32_t* HWY_RESTRICT closest = closest_rows.data();
  const bool prefetches = closest_rows.size_bytes() > cached_array_bytes;
  const auto size = static_cast<uint32_t>(right.size());
  size_t row = 0;
  for (uint32_t begin = 0; begin <= size; begin += key_window) {
    const KeyId* window = right.data() + begin;
    if (prefetches) prefetch_window(right, begin, closest);
    for (; row < left.size() && matches[row] - begin < key_window; ++row) {
      if (prefetches && row + prefetch_rows < left.size()) {
        __builtin_prefetch(closest + left[row + prefetch_rows]);
      }
      const uint64_t before = (uint64_t{1} << (matches[row] - begin)) - 1;
      const uint64_t found = find_key(window, left[row]) & before;
      const uint32_t earlier = closest[left[row]];
      const uint32_t within = begin + key_window - 1 - std::countl_zero(found | 1);
      matches[row] = __builtin_unpredictable(found != 0) ? within : earlier;
    }
    const uint32_t count = std::min(key_window, size - begin);
    for_each_index({window, count}, [=](size_t i, KeyId key) { closest[key] = begin + i; });
  }
}

void match_rows_forward(std::span<const KeyId> left, std::span<const KeyId> right,
                        std::span<uint32_t> closest_rows, uint32_t* HWY_RESTRICT matches) {
  uint32_t* HWY_RESTRICT closest = closest_rows.data();
  const bool prefetches = closest_rows.size_bytes() > cached_array_bytes;
  const auto size = static_cast<uint32_t>(right.size());
  size_t rows_left = left.size();
  for (uint32_t windows_left = size / key_window + 1; windows_left > 0; --windows_left) {
    const uint32_t begin = (windows_left - 1) * key_window;
    const KeyId* window = right.data() + begin;
    const uint32_t count = std::min(key_window, size - begin);
    const uint64_t present = count == key_window ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
    if (prefetches) prefetch_window(right, begin, closest);
    while (rows_left > 0 && matches[rows_left - 1] >= begin) {
      const size_t row = --rows_left;
      if (prefetches && row >= prefetch_rows)
        __builtin_prefetch(closest + left[row - prefetch_rows]);
      const uint64_t found =
          find_key(window, left[row]) & present & ~uint64_t{0} << (matches[row] - begin);
      const uint32_t later = closest[left[row]];
      const uint32_t within = begin + std::countr_zero(found | uint64_t{1} << 63);
      matches[row] = __builtin_unpredictable(found != 0) ? within : later;
    }
    KeyId reversed[key_window];
    std::reverse_copy(window, window + key_window, reversed);
    for_each_index({reversed + key_window - count, count},
                   [=](size_t i, KeyId key) { closest[key] = begin + count - 1 - i; });
  }
}

size_t find_tied_row(std::span<const Ordinal> times, size_t begin) {
  const hn::ScalableTag<Ordinal> tag;
  for (; begin + hn::Lanes(tag) < times.size(); begin += hn::Lanes(tag)) {
    const Ordinal* first = times.data() + begin;
    if (!hn::AllFalse(tag, hn::Eq(hn::LoadU(tag, first), hn::LoadU(tag, first + 1)))) break;
  }
  return std::adjacent_find(times.begin() + begin, times.end()) - times.begin();
}

}  // namespace asofdb::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace asofdb {

HWY_EXPORT(count_preceding_rows);
HWY_EXPORT(match_rows_backward);
HWY_EXPORT(match_rows_forward);
HWY_EXPORT(find_tied_row);

void count_preceding(std::span<const Ordinal> left, std::span<const Ordinal> right, bool or_equal,
                     uint32_t* counts) {
  HWY_DYNAMIC_DISPATCH(count_preceding_rows)(left, right, or_equal, counts);
}

void match_backward(std::span<const KeyId> left, std::span<const KeyId> right,
                    std::span<uint32_t> closest, uint32_t* matches) {
  HWY_DYNAMIC_DISPATCH(match_rows_backward)(left, right, closest, matches);
}

void match_forward(std::span<const KeyId> left, std::span<const KeyId> right,
                   std::span<uint32_t> closest, uint32_t* matches) {
  HWY_DYNAMIC_DISPATCH(match_rows_forward)(left, right, closest, matches);
}

size_t find_tie(std::span<const Ordinal> times, size_t begin) {
  return HWY_DYNAMIC_DISPATCH(find_tied_row)(times, begin);
}

}  // namespace asofdb
#endif
