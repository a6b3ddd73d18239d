#pragma once

#include <cstdint>

namespace asofdb {

// Advances the generator SplitMix64, and returns its next number.
inline uint64_t split_mix(uint64_t& state) {
  uint64_t mixed = state += 0x9e3779b97f4a7c15;
  mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
  mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
  return mixed ^ mixed >> 31;
}

}  // namespace asofdb
