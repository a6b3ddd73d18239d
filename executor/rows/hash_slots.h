#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "common/memory/buffer.h"

namespace asofdb {

// The slots of a hash table with linear probing. Each holds a 32-bit hash and a row number, so that
// most mismatches are found, and the table can grow, without reading a key. A slot's home comes
// from the top bits of its hash, which keeps the slots roughly in hash order.
class HashSlots {
 public:
  static constexpr uint64_t empty = 0;
  // How far ahead a loop over a batch should prefetch.
  static constexpr uint32_t look_ahead = 16;

  HashSlots() = default;
  // Enough for `rows` rows, and uninitialized. Throws 54000 for too many.
  HashSlots(size_t rows, MemoryPool* pool);

  static uint64_t make(uint32_t hash, uint32_t row) { return uint64_t{hash} << 32 | (row + 1); }
  static uint32_t hash_of(uint64_t slot) { return slot >> 32; }
  // `null_row` for an empty slot.
  static uint32_t row_of(uint64_t slot) { return static_cast<uint32_t>(slot) - 1; }

  size_t size() const { return slots_.size(); }
  size_t capacity() const { return size() / 8 * 5; }
  void clear(size_t begin, size_t end) { std::fill(&slots_[begin], &slots_[end], empty); }

  size_t home(uint32_t hash) const { return uint64_t{hash} >> shift_; }
  size_t after(size_t position) const { return (position + 1) & (size() - 1); }
  uint64_t& operator[](size_t position) const { return slots_[position]; }
  void prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[home(hash)]); }

  // Adds the rows in slots [begin, end) of another table, none of which are here.
  void add_slots(const HashSlots& source, size_t begin, size_t end);

  // The position of the slot with this hash whose row passes `is_match`, or else of an empty one.
  template <typename IsMatch>
  size_t find(uint32_t hash, IsMatch&& is_match) const {
    for (size_t position = home(hash);; position = after(position)) {
      const uint64_t slot = slots_[position];
      if (slot == empty || (hash_of(slot) == hash && is_match(row_of(slot)))) return position;
    }
  }

 private:
  PodArray<uint64_t> slots_;
  uint32_t shift_ = 32;
};

}  // namespace asofdb
