#pragma once

#include <cstdint>

// Searches of values[begin, end), where `is_before` holds for some first values and for no others.
// Each returns the position that follows those.
namespace asofdb {

// Without branches on the values.
template <typename T, typename IsBefore>
uint32_t bisect(const T* values, uint32_t begin, uint32_t end, IsBefore is_before) {
  uint32_t count = end - begin;
  for (; count > 1; count -= count / 2)
    begin += is_before(values[begin + count / 2]) ? count / 2 : 0;
  return begin + (count == 1 && is_before(values[begin]) ? 1 : 0);
}

// In time logarithmic in the result's distance from `begin`.
template <typename T, typename IsBefore>
uint32_t gallop_forward(const T* values, uint32_t begin, uint32_t end, IsBefore is_before) {
  for (uint64_t step = 16; step < end - begin; step *= 8) {
    if (!is_before(values[begin + step])) return bisect(values, begin, begin + step, is_before);
    begin += step;
  }
  return bisect(values, begin, end, is_before);
}

// Likewise for its distance from `hint`, which lies in [begin, end], on either side.
template <typename T, typename IsBefore>
uint32_t gallop_from(const T* values, uint32_t begin, uint32_t hint, uint32_t end,
                     IsBefore is_before) {
  if (hint == begin || is_before(values[hint - 1])) {
    return gallop_forward(values, hint, end, is_before);
  }
  for (uint64_t step = 16; step < hint - begin; step *= 8) {
    if (is_before(values[hint - step])) return bisect(values, hint - step, hint, is_before);
    hint -= step;
  }
  return bisect(values, begin, hint, is_before);
}

}  // namespace asofdb
