#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "common/memory/buffer.h"

namespace asofdb {

// The hash table under joins, grouping, ASOF's keys, IN lists and dictionaries: open addressing
// with linear probing, from a key to a row number. Its user keeps the keys and compares them. A
// slot holds a row number and a 32-bit hash, so that most mismatches are found, and the table can
// grow, without reading a key.
//
// Keys that arrive in the order of their home slots pile up in one corner of a table, and every
// insertion then walks the pile. Two rules keep such input from arising. A home comes from the top
// bits of a hash and a partition from the bottom ones, so the keys of one partition spread over
// the whole table. And the order of the slots is never shown: rows leave in the order of their
// numbers.
class HashTable {
 public:
  // How far ahead a loop over a batch should prefetch.
  static constexpr uint32_t look_ahead = 16;

  // The half of a 64-bit hash that a table uses. Not the upper one, by which stored results of
  // GROUP BY may be ordered.
  static uint32_t short_hash(uint64_t hash) { return static_cast<uint32_t>(hash); }
  static uint32_t partition_of(uint32_t hash, uint32_t bits) { return hash & ((1U << bits) - 1); }

  // A place for one key, which may be empty.
  class Slot {
   public:
    Slot() = default;
    Slot(uint32_t hash, uint32_t row) : bits_(uint64_t{hash} << 32 | (row + 1)) {}

    bool is_empty() const { return bits_ == 0; }
    uint32_t hash() const { return bits_ >> 32; }
    // `null_row` if it is empty.
    uint32_t row() const { return static_cast<uint32_t>(bits_) - 1; }

   private:
    uint64_t bits_;
  };

  HashTable() = default;
  // Has room for `keys` keys. Throws 54000 for too many.
  static HashTable with_capacity(size_t keys, MemoryPool* pool);
  // The same, for a caller that will `clear` all its slots in steps.
  static HashTable uninitialized(size_t keys, MemoryPool* pool);
  // A capacity that leaves a small table mostly empty. That suits one that is searched far more
  // often than it is built, since each collision costs a mispredicted branch.
  static size_t roomy_capacity(size_t keys) {
    return std::max(keys, std::min<size_t>(5 * keys, 40'000));
  }

  size_t slot_count() const { return slots_.size(); }
  size_t capacity() const { return slot_count() / 8 * 5; }
  // Whether it fits in a core's own cache, so that prefetching would gain nothing.
  bool is_cached() const { return slot_count() <= 32768; }

  // These work on a range of slots, so that a large table can be handled in steps.
  void clear(size_t begin, size_t end) { std::fill(&slots_[begin], &slots_[end], Slot{}); }
  // Adds the keys of a smaller table, none of which are here.
  void add_slots(const HashTable& source, size_t begin, size_t end);
  // Sets `hashes[row]` for each row.
  void write_hashes(size_t begin, size_t end, uint32_t* hashes) const;

  // The slot with this hash whose row passes `is_match`, or else the empty one where it belongs.
  template <typename IsMatch>
  Slot& find(uint32_t hash, IsMatch&& is_match) const {
    for (size_t position = home(hash);; position = after(position)) {
      Slot& slot = slots_[position];
      if (slot.is_empty() || (slot.hash() == hash && is_match(slot.row()))) return slot;
    }
  }

  // Puts `row` in its key's slot, and returns the row that was there or `null_row`. Threads may do
  // this together.
  template <typename IsMatch>
  uint32_t exchange(uint32_t hash, uint32_t row, IsMatch&& is_match) {
    for (size_t position = home(hash);; position = after(position)) {
      const std::atomic_ref shared(slots_[position]);
      Slot slot = shared.load(std::memory_order_acquire);
      while (slot.is_empty() || (slot.hash() == hash && is_match(slot.row()))) {
        if (shared.compare_exchange_weak(slot, Slot(hash, row))) return slot.row();
      }
    }
  }

  void prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[home(hash)]); }
  // The row that `find` will probably compare, or else 0. It has no branch, and is for prefetching.
  uint32_t likely_row(uint32_t hash) const {
    const size_t position = home(hash);
    const Slot at_home = slots_[position];
    const Slot beside = slots_[after(position)];
    const Slot likely = at_home.hash() == hash ? at_home : beside;
    return likely.hash() == hash ? likely.row() : 0;
  }

 private:
  // Homes keep their order when the table doubles, so growth is sequential.
  size_t home(uint32_t hash) const { return uint64_t{hash} >> shift_; }
  size_t after(size_t position) const { return (position + 1) & (slot_count() - 1); }

  PodArray<Slot> slots_;
  uint32_t shift_ = 32;
};

}  // namespace asofdb
