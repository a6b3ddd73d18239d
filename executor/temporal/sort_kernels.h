#pragma once

#include <cstdint>
#include <span>

// The inner loops of sorting times, compiled for each instruction set.
namespace asofdb {

// Replaces each time by its offset from `first`, with its position in the lowest bits.
void pack_with_positions(std::span<uint64_t> times, uint64_t first, int position_bits);
void unpack_positions(std::span<uint64_t> times, uint64_t first, int position_bits,
                      uint32_t* positions);

// Sorts values that are each within a few places of their own, several times as fast as a general
// sort. False, and soon, if they are not; they are then left in any order.
bool sort_jittered(std::span<uint64_t> values);

}  // namespace asofdb
