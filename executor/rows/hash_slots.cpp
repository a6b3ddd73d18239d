#include "executor/rows/hash_slots.h"

#include "common/error.h"

namespace asofdb {

HashSlots::HashSlots(size_t rows, MemoryPool* pool) {
  constexpr size_t max_rows = size_t{1} << 31;
  if (rows > max_rows) {
    throw SqlError(SqlState::ProgramLimitExceeded, "a hash table cannot hold more than {} rows",
                   max_rows);
  }
  const size_t size = std::bit_ceil(rows * 8 / 5 + 8);
  slots_ = PodArray<uint64_t>(pool, size);
  shift_ = 32 - std::countr_zero(size);
}

void HashSlots::add_slots(const HashSlots& source, size_t begin, size_t end) {
  for (size_t position = begin; position < end; ++position) {
    const uint64_t slot = source[position];
    if (slot != empty) slots_[find(hash_of(slot), [](uint32_t) { return false; })] = slot;
  }
}

}  // namespace asofdb
