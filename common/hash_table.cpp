#include "common/hash_table.h"

#include <bit>
#include <span>

#include "common/error.h"

namespace asofdb {

HashTable HashTable::with_capacity(size_t keys, MemoryPool* pool) {
  HashTable table = uninitialized(keys, pool);
  table.clear(0, table.slot_count());
  return table;
}

HashTable HashTable::uninitialized(size_t keys, MemoryPool* pool) {
  constexpr size_t max_keys = size_t{1} << 31;
  if (keys > max_keys) {
    throw SqlError(SqlState::ProgramLimitExceeded, "a hash table cannot hold more than {} rows",
                   max_keys);
  }
  const size_t slot_count = std::bit_ceil(keys * 8 / 5 + 8);
  HashTable table;
  table.slots_ = PodArray<Slot>(pool, slot_count);
  table.shift_ = 32 - std::countr_zero(slot_count);
  return table;
}

void HashTable::add_slots(const HashTable& source, size_t begin, size_t end) {
  for (size_t position = begin; position < end; ++position) {
    const Slot slot = source.slots_[position];
    if (!slot.is_empty()) find(slot.hash(), [](uint32_t) { return false; }) = slot;
  }
}

void HashTable::write_hashes(size_t begin, size_t end, uint32_t* hashes) const {
  // Whether a slot is empty cannot be predicted, so the full ones are first packed with no branch.
  constexpr size_t step = 256;
  Slot full[step];
  for (; begin < end; begin += step) {
    size_t count = 0;
    for (const Slot slot : std::span(&slots_[begin], std::min(step, end - begin))) {
      full[count] = slot;
      count += slot.is_empty() ? 0 : 1;
    }
    for (const Slot slot : std::span(full, count)) hashes[slot.row()] = slot.hash();
  }
}

}  // namespace asofdb
