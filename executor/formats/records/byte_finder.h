#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "common/memory/buffer.h"

namespace asofdb {

// Finds a few chosen bytes in a text, which it reads once, with SIMD.
class ByteFinder {
 public:
  // Repeat a byte to look for fewer.
  using Bytes = std::array<char, 5>;

  ByteFinder(std::string_view text, Bytes wanted, MemoryPool* pool);

  // The first at or after `position`, which is at most the text's size; or else that size.
  size_t find(size_t position) const {
    size_t index = position / 64;
    if (const uint64_t rest = found_[index] >> position % 64; rest != 0) {
      return position + std::countr_zero(rest);
    }
    while (found_[++index] == 0) {
    }
    return index * 64 + std::countr_zero(found_[index]);
  }

 private:
  // A bit for each byte, and one that is set for the end.
  PodArray<uint64_t> found_;
};

}  // namespace asofdb
