#include "executor/rows/key_table.h"

#include <algorithm>
#include "executor/rows/select_rows.h"

namespace asofdb {

KeyTable::KeyTable(std::span<const Type> types, MemoryPool& pool, uint32_t partition_bits)
    : pool_(pool),
      partition_bits_(partition_bits),
      keys_(types, &pool),
      strings_(&pool),
      pending_(types, nullptr) {}

void KeyTable::reserve(size_t size) {
  if (size <= capacity()) return;
  HashSlots larger(size, &pool_);
  larger.clear(0, larger.size());
  larger.add_slots(slots_, 0, slots_.size());
  slots_ = std::move(larger);
}

Task<void> KeyTable::grow(OperatorContext context) {
  constexpr size_t step = growth_step_bytes / sizeof(uint64_t);
  HashSlots larger(capacity() + 1, &pool_);
  co_await context.in_steps(larger.size(), step,
                            [&](size_t begin, size_t end) { larger.clear(begin, end); });
  co_await context.in_steps(
      slots_.size(), step, [&](size_t begin, size_t end) { larger.add_slots(slots_, begin, end); });
  slots_ = std::exchange(larger, {});
  co_await keys_.reserve(capacity(), context);
}

void KeyTable::add(std::span<const Vector> keys, uint32_t count, uint32_t* ids) {
  pending_.resize(0);
  pending_.append(keys, count);
  pending_hashes_.resize(count);
  pending_.format().hash(pending_.row(0), count, pending_hashes_.data());
  add_pending(ids);
}

void KeyTable::add(const KeyTable& source, Rows source_ids, const uint32_t* hashes, uint32_t* ids) {
  pending_.resize(0);
  pending_.append(source.keys_, source_ids);
  pending_hashes_.clear();
  pending_hashes_.append({hashes, source_ids.size()});
  add_pending(ids);
}

// Loops without branches, so that the cache misses of many rows overlap.
void KeyTable::prefetch_pending() const {
  for (const uint32_t hash : pending_hashes_) slots_.prefetch(hash);
  const uint64_t* stored = keys_.row(0);
  const size_t words = keys_.format().words();
  for (const uint32_t hash : pending_hashes_) {
    const size_t home = slots_.home(hash);
    const uint64_t at_home = slots_[home];
    const uint64_t beside = slots_[slots_.after(home)];
    const uint64_t likely = HashSlots::hash_of(at_home) == hash ? at_home : beside;
    const uint32_t id = HashSlots::hash_of(likely) == hash ? HashSlots::row_of(likely) : 0;
    __builtin_prefetch(stored + std::min(id, size()) * words);
  }
}

void KeyTable::add_pending(uint32_t* ids) {
  const uint32_t count = pending_.size();
  const uint32_t old_size = size();
  if (pending_.format().allows_nulls()) keys_.allow_nulls();
  reserve(size_t{old_size} + count);
  keys_.resize(old_size + count);
  new_rows_.resize(count);
  for (uint32_t& hash : pending_hashes_) hash <<= partition_bits_;

  constexpr size_t cached_slots = 32768;
  if (slots_.size() > cached_slots) prefetch_pending();

  uint32_t next_id = old_size;
  keys_.format().with_equality([&](auto equal) {
    const size_t words = keys_.format().words();
    const uint32_t* hashes = pending_hashes_.data();
    const uint64_t* key = pending_.row(0);
    uint64_t* stored = keys_.row(0);
    for (uint32_t i = 0; i < count; ++i, key += words) {
      uint64_t& slot = slots_[slots_.find(
          hashes[i], [&](uint32_t id) { return equal(key, stored + id * words); })];
      if (slot == HashSlots::empty) {
        uint64_t* copy = stored + next_id * words;
        copy[0] = key[0];
        for (size_t word = 1; word < words; ++word) copy[word] = key[word];
        new_rows_[next_id - old_size] = i;
        slot = HashSlots::make(hashes[i], next_id++);
      }
      ids[i] = HashSlots::row_of(slot);
    }
  });
  keys_.resize(next_id);
  keys_.copy_strings(old_size, strings_);
  new_rows_.resize(next_id - old_size);
}

KeyTable::Members KeyTable::members_of(HashPartition partition) const {
  Members members{PodArray<uint32_t>(&pool_), PodArray<uint32_t>(&pool_)};
  if (size() == 0) return members;
  const uint32_t shift = 32 - partition.bits;
  const size_t first = slots_.home(uint64_t{partition.index} << shift);
  const size_t last = slots_.home((uint64_t{partition.index + 1} << shift) - 1);
  // Keys that found their home taken lie beyond the last home, before the next empty slot.
  size_t span = last - first + 1;
  const size_t mask = slots_.size() - 1;
  while (span <= mask && slots_[(first + span) & mask] != HashSlots::empty) ++span;
  const auto slot_at = [&, first, mask](size_t i) { return slots_[(first + i) & mask]; };
  members.ids.resize(span);
  const size_t count = select_rows(span, members.ids.data(), [&](size_t i) {
    const uint64_t slot = slot_at(i);
    return (static_cast<int>(slot != HashSlots::empty) &
            static_cast<int>(uint64_t{HashSlots::hash_of(slot)} >> shift == partition.index)) != 0;
  });
  members.ids.resize(count);
  members.hashes.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t slot = slot_at(members.ids[i]);
    members.ids[i] = HashSlots::row_of(slot);
    members.hashes[i] = HashSlots::hash_of(slot);
  }
  return members;
}

}  // namespace asofdb
