#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "common/memory/buffer.h"

namespace asofdb {

// Finds a few chosen bytes in a text, which it reads once, with SIMD.
class ByteFinder {
 public:
  // Repeat a byte to look for fewer.
  using Bytes = std::array<char, 5>;

  ByteFinder(std::string_view text, Bytes wanted, MemoryPool* pool);
  ByteFinder(std::string_view text, char wanted, MemoryPool* pool)
      : ByteFinder(text, {wanted, wanted, wanted, wanted, wanted}, pool) {}

  // Gives the positions in turn, and last the text's size. Unlike a chain of calls of `find`, no
  // step waits for a load.
  class Cursor {
   public:
    Cursor(const uint64_t* words, size_t position)
        : words_(words),
          index_(position / 64),
          rest_(words[index_] & ~uint64_t{0} << position % 64) {}

    size_t next() {
      while (rest_ == 0) rest_ = words_[++index_];
      const size_t position = index_ * 64 + std::countr_zero(rest_);
      rest_ &= rest_ - 1;
      return position;
    }

   private:
    const uint64_t* words_;
    size_t index_;
    uint64_t rest_;
  };

  // `position` is at most the text's size.
  Cursor from(size_t position) const { return {found_.data(), position}; }
  // The first at or after `position`, or else the text's size.
  size_t find(size_t position) const { return from(position).next(); }
  size_t count() const;

  // A bit for each byte. That of the text's end is set, and must stay so.
  std::span<uint64_t> words() { return found_; }

 private:
  PodArray<uint64_t> found_;
};

}  // namespace asofdb
