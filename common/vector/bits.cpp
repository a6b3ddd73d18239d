#include "common/vector/bits.h"

#include <bit>

namespace asofdb::bits {
namespace {

// The word at `index`, without the bits at or past `bit_count`.
uint64_t word_within(const uint64_t* words, size_t index, size_t bit_count) {
  const size_t remaining = bit_count - index * 64;
  return remaining >= 64 ? words[index] : words[index] & ((uint64_t{1} << remaining) - 1);
}

}  // namespace

size_t count(const uint64_t* words, size_t bit_count) {
  size_t total = 0;
  for (size_t i = 0; i < word_count(bit_count); ++i) {
    total += std::popcount(word_within(words, i, bit_count));
  }
  return total;
}

void extract(const uint64_t* source, size_t begin, size_t bit_count, uint64_t* target) {
  source += begin / 64;
  const size_t shift = begin % 64;
  const size_t source_words = word_count(shift + bit_count);
  for (size_t i = 0; i < word_count(bit_count); ++i) {
    target[i] = source[i] >> shift;
    if (shift != 0 && i + 1 < source_words) target[i] |= source[i + 1] << (64 - shift);
  }
}

}  // namespace asofdb::bits
