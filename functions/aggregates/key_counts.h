#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "common/hash.h"
#include "common/memory/arena.h"

namespace asofdb {

// A hash table of how often each key was added, which grows in an arena. All zeros is empty.
class KeyCounts {
 public:
  struct Slot {
    int64_t key;
    uint64_t count;  // zero if the slot is free
  };

  // The number of distinct keys.
  uint32_t size() const { return size_; }

  void add(int64_t key, uint64_t count, Arena& arena) {
    if (size_ * 4 >= capacity_ * 3) grow(arena);
    insert({key, count});
  }
  void add_all(const KeyCounts& other, Arena& arena) {
    if (size_ == 0 && other.size_ > 0) return copy(other, arena);
    other.for_each([&](Slot slot) { add(slot.key, slot.count, arena); });
  }
  // Keeps its memory.
  void clear() {
    std::fill_n(slots_, capacity_, Slot{});
    size_ = 0;
  }

  // In no order.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Slot slot : std::span(slots_, capacity_)) {
      if (slot.count != 0) visit(slot);
    }
  }

 private:
  static Slot* allocate(uint32_t capacity, Arena& arena) {
    return reinterpret_cast<Slot*>(arena.allocate(capacity * sizeof(Slot), alignof(Slot)));
  }

  void insert(Slot added) {
    const uint32_t mask = capacity_ - 1;
    uint32_t index = hash_integer(added.key) >> 32 & mask;
    while (slots_[index].count != 0 && slots_[index].key != added.key) index = (index + 1) & mask;
    size_ += slots_[index].count == 0 ? 1 : 0;
    slots_[index] = {added.key, slots_[index].count + added.count};
  }

  void copy(const KeyCounts& other, Arena& arena) {
    *this = other;
    slots_ = allocate(capacity_, arena);
    std::copy_n(other.slots_, capacity_, slots_);
  }

  void grow(Arena& arena) {
    constexpr uint32_t min_capacity = 4;
    const KeyCounts smaller = *this;
    capacity_ = std::max(capacity_ * 2, min_capacity);
    slots_ = allocate(capacity_, arena);
    clear();
    smaller.for_each([&](Slot slot) { insert(slot); });
  }

  Slot* slots_;
  uint32_t capacity_;  // a power of two
  uint32_t size_;
};

}  // namespace asofdb
