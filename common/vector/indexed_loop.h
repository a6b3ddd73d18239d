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

}  // namespace asofdb
