#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace asofdb {

// The position of the set bit that has `rank` others below it. There must be one. It takes no
// branch, since a window could not predict any.
inline uint32_t nth_set_bit(uint64_t word, uint32_t rank) {
  static constexpr auto in_byte = [] {
    std::array<std::array<uint8_t, 8>, 256> positions{};
    for (uint32_t byte = 0; byte < positions.size(); ++byte) {
      for (uint32_t rest = byte, i = 0; rest != 0; rest &= rest - 1) {
        positions[byte][i++] = std::countr_zero(rest);
      }
    }
    return positions;
  }();
  constexpr uint64_t ones = 0x0101010101010101;
  uint64_t counts = word - (word >> 1 & 0x55 * ones);
  counts = (counts & 0x33 * ones) + (counts >> 2 & 0x33 * ones);
  // Each byte counts the bits that are set in it and below it.
  counts = ((counts + (counts >> 4)) & 0x0f * ones) * ones;
  const uint32_t skipped = 8 * std::popcount(((rank | 0x80) * ones - counts) & 0x80 * ones);
  return skipped + in_byte[word >> skipped & 0xff][rank - (counts << 8 >> skipped & 0xff)];
}

}  // namespace asofdb
