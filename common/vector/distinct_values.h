#pragma once

#include <algorithm>
#include <cstdint>

#include "common/async/cancellation.h"
#include "common/hash_table.h"
#include "common/vector/value_hash.h"
#include "common/vector/vector_builder.h"

namespace asofdb {

// Numbers distinct integers or strings from 0, in the order first seen. It does not copy the bytes
// of strings. Only const methods are thread-safe. KeyTable does this for keys of several columns.
template <typename T>
class DistinctValues {
 public:
  // If it may become large, give it a pool to charge and a cancellation to check while it grows.
  explicit DistinctValues(MemoryPool* pool = nullptr, const Cancellation* cancellation = nullptr)
      : pool_(pool), cancellation_(cancellation), values_(pool) {
    reserve(8);
  }

  uint32_t size() const { return values_.size(); }
  const T& operator[](uint32_t number) const { return values_[number]; }

  // The value's number, or `null_row`.
  uint32_t find(const T& value) const { return slot_of(value, hash_of(value)).row(); }

  // The same for many values, which may be narrower integers.
  template <typename Source>
  void find(const Source* values, uint32_t count, uint32_t* __restrict numbers) const {
    // A loop of its own keeps the multiplications out of the way of the searches.
    for (uint32_t i = 0; i < count; ++i) numbers[i] = hash_of(values[i]);
    const uint32_t prefetched =
        table_.is_cached() ? 0 : count - std::min(count, HashTable::look_ahead);
    for (uint32_t i = 0; i < prefetched; ++i) {
      table_.prefetch(numbers[i + HashTable::look_ahead]);
      numbers[i] = slot_of(values[i], numbers[i]).row();
    }
    for (uint32_t i = prefetched; i < count; ++i) numbers[i] = slot_of(values[i], numbers[i]).row();
  }

  // The value's number. A new one is stored as `keep(value)`, which must equal it.
  template <typename Keep>
  uint32_t add(const T& value, Keep&& keep) {
    const uint32_t hash = hash_of(value);
    HashTable::Slot& slot = slot_of(value, hash);
    if (!slot.is_empty()) return slot.row();
    const uint32_t number = size();
    values_.push_back(keep(value));
    slot = {hash, number};
    reserve(size() + 1);
    return number;
  }
  uint32_t add(const T& value) {
    return add(value, [](const T& same) { return same; });
  }

  void reserve(size_t size) {
    const size_t capacity = HashTable::roomy_capacity(size);
    if (capacity > table_.capacity()) grow(capacity);
  }

 private:
  static uint32_t hash_of(const T& value) { return HashTable::short_hash(hash_value(value)); }

  HashTable::Slot& slot_of(const T& value, uint32_t hash) const {
    return table_.find(hash, [&](uint32_t number) { return values_[number] == value; });
  }

  [[gnu::noinline]] void grow(size_t capacity) {
    constexpr size_t step = size_t{1} << 17;
    HashTable larger = HashTable::with_capacity(capacity, pool_);
    for (size_t begin = 0; begin < table_.slot_count(); begin += step) {
      if (cancellation_ != nullptr) cancellation_->check();
      larger.add_slots(table_, begin, std::min(begin + step, table_.slot_count()));
    }
    table_ = std::move(larger);
  }

  MemoryPool* pool_;
  const Cancellation* cancellation_;
  PodArray<T> values_;
  HashTable table_;
};

}  // namespace asofdb
