#include "executor/rows/key_table.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/vector/indexed_loop.h"
#include "executor/rows/select_rows.h"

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

// Finds the keys that lie in or beside their home slots, as most do, with no branch to mispredict.
// Leaves the other rows in `new_rows_`.
void KeyTable::find_likely(uint32_t* ids) {
  const uint32_t count = pending_.size();
  const uint32_t* hashes = pending_hashes_.data();
  for (uint32_t i = 0; !table_.is_cached() && i < count; ++i) table_.prefetch(hashes[i]);
  for (uint32_t i = 0; i < count; ++i) ids[i] = table_.likely_row(hashes[i]);
  keys_.format().with_equality([&](auto equal) {
    const auto differs = [=, words = size_t{keys_.format().words()}, keys = pending_.row(0),
                          stored = keys_.row(0)](size_t i) {
      return !equal(keys + i * words, stored + ids[i] * words);
    };
    new_rows_.resize(select_rows(count, new_rows_.data(), differs));
  });
}

// Probes for each of `new_rows_`, and keeps there those that it adds.
void KeyTable::find_or_add(uint32_t* ids) {
  const uint32_t old_size = size();
  keys_.resize(old_size + new_rows_.size());
  uint32_t next_id = old_size;
  keys_.format().with_equality([&](auto equal) {
    const size_t words = keys_.format().words();
    const uint32_t* hashes = pending_hashes_.data();
    const uint64_t* keys = pending_.row(0);
    uint64_t* stored = keys_.row(0);
    uint32_t* added = new_rows_.data();
    for_each_index(new_rows_, [&](size_t, uint32_t row) {
      const uint64_t* key = keys + row * words;
      HashTable::Slot& slot =
          table_.find(hashes[row], [&](uint32_t id) { return equal(key, stored + id * words); });
      if (slot.is_empty()) {
        uint64_t* copy = stored + next_id * words;
        copy[0] = key[0];
        for (size_t word = 1; word < words; ++word) copy[word] = key[word];
        *added++ = row;
        slot = {hashes[row], next_id++};
      }
      ids[row] = slot.row();
    });
  });
  keys_.resize(next_id);
  keys_.copy_strings(old_size, strings_);
  new_rows_.resize(next_id - old_size);
}

void KeyTable::add_pending(uint32_t* ids) {
  const uint32_t count = pending_.size();
  if (pending_.format().allows_nulls()) keys_.allow_nulls();
  reserve(size_t{size()} + count);
  new_rows_.resize(count);
  if (expects_known_keys_) {
    find_likely(ids);
  } else {
    std::iota(new_rows_.begin(), new_rows_.end(), 0);
    if (!table_.is_cached()) prefetch_pending();
  }
  find_or_add(ids);
  expects_known_keys_ = new_rows_.size() < count / 2;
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
