#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "common/vector/bits.h"

namespace asofdb::encoding {

// Sets bit i of `hits` for each i below `count` that passes `test`.
template <typename Test>
void mark_where(size_t count, uint64_t* hits, Test test) {
  for (size_t begin = 0; begin < count; begin += 64) {
    const size_t size = std::min<size_t>(64, count - begin);
    uint64_t word = 0;
    for (size_t bit = 0; bit < size; ++bit) word |= uint64_t{test(begin + bit)} << bit;
    hits[begin / 64] |= word;
  }
}

inline void set_bits(uint64_t* words, size_t begin, size_t end) {
  while (begin < end) {
    const size_t size = std::min(64 - begin % 64, end - begin);
    words[begin / 64] |= ~uint64_t{0} >> (64 - size) << begin % 64;
    begin += size;
  }
}

inline void clear_mask(uint64_t* mask, size_t count) {
  std::fill_n(mask, bits::word_count(count), 0);
}

// Clears bit i of `mask` unless bit `begin + i` of `source` equals `wanted`.
inline void keep_bits(const uint64_t* source, size_t begin, size_t count, bool wanted,
                      uint64_t* mask) {
  source += begin / 64;
  const size_t shift = begin % 64;
  const uint64_t flip = wanted ? 0 : ~uint64_t{0};
  const size_t words = bits::word_count(count);
  if (shift == 0) {
    for (size_t i = 0; i < words; ++i) mask[i] &= source[i] ^ flip;
    return;
  }
  for (size_t i = 0; i < words; ++i) {
    const uint64_t rest = (i + 1) * 64 < shift + count ? source[i + 1] << (64 - shift) : 0;
    mask[i] &= (source[i] >> shift | rest) ^ flip;
  }
}

}  // namespace asofdb::encoding
