#pragma once

#include <cstddef>
#include <cstdint>

// Bitmaps as arrays of 64-bit words, lowest bit first. Bits past the end hold anything.
namespace asofdb::bits {

constexpr size_t word_count(size_t bit_count) {
  return (bit_count + 63) / 64;
}
inline bool get(const uint64_t* words, size_t index) {
  return words[index / 64] >> index % 64 & 1;
}
inline void set(uint64_t* words, size_t index) {
  words[index / 64] |= uint64_t{1} << index % 64;
}
inline void clear(uint64_t* words, size_t index) {
  words[index / 64] &= ~(uint64_t{1} << index % 64);
}

size_t count(const uint64_t* words, size_t bit_count);
// Copies `bit_count` bits that start at bit `begin` of `source` to the start of `target`.
void extract(const uint64_t* source, size_t begin, size_t bit_count, uint64_t* target);
// Writes `base` plus the position of each set bit, and returns how many there are.
uint32_t to_indexes(const uint64_t* words, uint32_t bit_count, uint32_t base, uint32_t* indexes);

}  // namespace asofdb::bits
