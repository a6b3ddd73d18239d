#pragma once

#include <algorithm>
#include <cstdint>

#include "common/vector/bits.h"

namespace asofdb {

// Writes the rows below `size` that pass, in order, and returns their number. The tests of many
// rows come before their stores, since a store whose address waits on a test holds up the next
// test.
template <typename Passes>
uint32_t select_rows(uint32_t size, uint32_t* rows, Passes passes) {
  constexpr uint32_t step = 2048;
  uint32_t count = 0;
  for (uint32_t first = 0; first < size; first += step) {
    const uint32_t end = std::min(size, first + step);
    uint64_t words[step / 64];
    for (uint32_t begin = first; begin < end; begin += 64) {
      uint64_t word = 0;
      for (size_t row = std::min(end, begin + 64); row-- > begin;) {
        word = word * 2 + (passes(row) ? 1 : 0);
      }
      words[(begin - first) / 64] = word;
    }
    count += bits::to_indexes(words, end - first, first, rows + count);
  }
  return count;
}

}  // namespace asofdb
