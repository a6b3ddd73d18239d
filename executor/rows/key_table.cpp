#include "executor/rows/key_table.h"

#include <algorithm>
#include <utility>

namespace asofdb {
namespace {

constexpr size_t slots_per_step = growth_step_bytes / sizeof(HashTable::Slot);

}  // namespace

KeyTable::KeyTable(std::span<const Type> types, MemoryPool& pool)
    : pool_(pool),
      keys_(types, &pool),
      strings_(&pool),
      pending_(types, &pool),
      pending_hashes_(&pool),
      new_rows_(&pool) {}

void KeyTable::reserve(size_t size) {
  if (size <= capacity()) return;
  HashTable larger = HashTable::with_capacity(size, &pool_);
  larger.add_slots(table_, 0, table_.slot_count());
  table_ = std::move(larger);
}

Task<void> KeyTable::grow(OperatorContext context) {
  HashTable larger = HashTable::uninitialized(capacity() + 1, &pool_);
  co_await context.in_steps(larger.slot_count(), slots_per_step,
                            [&](size_t begin, size_t end) { larger.clear(begin, end); });
  co_await context.in_steps(table_.slot_count(), slots_per_step, [&](size_t begin, size_t end) {
    larger.add_slots(table_, begin, end);
  });
  table_ = std::exchange(larger, {});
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
  for (const uint32_t hash : pending_hashes_) table_.prefetch(hash);
  const uint64_t* stored = keys_.row(0);
  const size_t words = keys_.format().words();
  for (const uint32_t hash : pending_hashes_) {
    __builtin_prefetch(stored + std::min(table_.likely_row(hash), size()) * words);
  }
}

void KeyTable::add_pending(uint32_t* ids) {
  const uint32_t count = pending_.size();
  const uint32_t old_size = size();
  if (pending_.format().allows_nulls()) keys_.allow_nulls();
  reserve(size_t{old_size} + count);
  keys_.resize(old_size + count);
  new_rows_.resize(count);

  if (!table_.is_cached()) prefetch_pending();

  uint32_t next_id = old_size;
  keys_.format().with_equality([&](auto equal) {
    const size_t words = keys_.format().words();
    const uint32_t* hashes = pending_hashes_.data();
    const uint64_t* key = pending_.row(0);
    uint64_t* stored = keys_.row(0);
    for (uint32_t i = 0; i < count; ++i, key += words) {
      HashTable::Slot& slot =
          table_.find(hashes[i], [&](uint32_t id) { return equal(key, stored + id * words); });
      if (slot.is_empty()) {
        uint64_t* copy = stored + next_id * words;
        copy[0] = key[0];
        for (size_t word = 1; word < words; ++word) copy[word] = key[word];
        new_rows_[next_id - old_size] = i;
        slot = {hashes[i], next_id++};
      }
      ids[i] = slot.row();
    }
  });
  keys_.resize(next_id);
  keys_.copy_strings(old_size, strings_);
  new_rows_.resize(next_id - old_size);
}

Task<KeyPartitions> KeyTable::partition(uint32_t bits, OperatorContext context) {
  PodArray<uint32_t> hashes(&pool_, size());
  co_await context.for_ranges(table_.slot_count(), slots_per_step, [&](size_t begin, size_t end) {
    table_.write_hashes(begin, end, hashes.data());
  });
  table_ = {};
  co_return co_await KeyPartitions::build(std::move(hashes), bits, context);
}

}  // namespace asofdb
