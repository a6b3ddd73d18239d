#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace asofdb {

// Calls `visit(i, indexes[i])` in order, for loops that store through the index. Where speculative
// store bypass is off, as on many virtual machines, a load waits for the address of every earlier
// store. Loading several indexes ahead of their stores breaks that chain.
template <typename Visit>
[[gnu::always_inline]] inline void for_each_index(std::span<const uint32_t> indexes, Visit visit) {
  constexpr size_t group = 8;
  size_t i = 0;
  for (; i + group <= indexes.size(); i += group) {
    uint32_t loaded[group];
#pragma GCC unroll 8
    for (size_t j = 0; j < group; ++j) loaded[j] = indexes[i + j];
    asm volatile("" ::: "memory");  // or the compiler moves each load back to its use
#pragma GCC unroll 8
    for (size_t j = 0; j < group; ++j) visit(i + j, loaded[j]);
  }
  for (; i < indexes.size(); ++i) visit(i, indexes[i]);
}

// Beyond this, an array is taken not to fit in a core's own cache.
constexpr size_t cached_array_bytes = size_t{512} << 10;

// Likewise for loops that use `array[indexes[i]]`. If it is large, that is fetched some rows ahead.
template <typename T, typename Visit>
[[gnu::always_inline]] inline void for_each_index(std::span<const uint32_t> indexes,
                                                  std::span<T> array, Visit visit) {
  constexpr size_t distance = 32;
  if (array.size_bytes() <= cached_array_bytes || indexes.size() <= distance) {
    return for_each_index(indexes, visit);
  }
  const size_t fetching = indexes.size() - distance;
  for_each_index(indexes.first(fetching), [&, ahead = indexes.data() + distance,
                                           data = array.data()](size_t i, uint32_t index) {
    __builtin_prefetch(data + ahead[i]);
    visit(i, index);
  });
  for (size_t i = fetching; i < indexes.size(); ++i) visit(i, indexes[i]);
}

}  // namespace asofdb
