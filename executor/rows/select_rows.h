#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>

namespace asofdb {

// Writes the rows below `size` that pass, in order, and returns their number. The tests of 64 rows
// come before their stores, since a store whose address waits on a test holds up the next test.
template <typename Passes>
uint32_t select_rows(uint32_t size, uint32_t* rows, Passes passes) {
  uint32_t* next = rows;
  for (uint32_t begin = 0; begin < size; begin += 64) {
    uint64_t word = 0;
    for (size_t row = std::min(size, begin + 64); row-- > begin;) {
      word = word * 2 + (passes(row) ? 1 : 0);
    }
    if (word == ~uint64_t{0}) {
      std::iota(next, next + 64, begin);
      next += 64;
      continue;
    }
    for (; word != 0; word &= word - 1) *next++ = begin + std::countr_zero(word);
  }
  return next - rows;
}

}  // namespace asofdb
