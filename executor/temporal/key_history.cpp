#include "executor/temporal/key_history.h"

#include <algorithm>

#include "executor/temporal/galloping_search.h"

namespace asofdb {

KeyHistory::KeyHistory(StoredRows sorted, bool has_ends, uint64_t first_row, MemoryPool& memory)
    : rows_(std::move(sorted)),
      payload_{{rows_.batch.columns.begin() + gathered_payload_column, rows_.batch.columns.end()},
               rows_.batch.size},
      first_row_(first_row),
      listed_keys_(&memory),
      slot_starts_(&memory),
      least_ends_(&memory) {
  index_keys();
  if (has_ends) index_ends(memory);
}

// The last slot is empty, and serves the keys that have no other.
void KeyHistory::index_keys() {
  const std::span<const KeyId> keys = gathered_keys(rows_.batch);
  if (!keys.empty()) first_key_ = keys.front();
  const bool is_dense = keys.empty() || are_keys_dense(first_key_, keys.back(), keys.size());
  for (uint32_t position = 0; position < size();) {
    const KeyId key = keys[position];
    if (!is_dense) listed_keys_.push_back(key);
    slot_starts_.resize(is_dense ? key - first_key_ + 1 : listed_keys_.size(), position);
    position = gallop_forward(keys.data(), position, size(), [=](KeyId at) { return at == key; });
  }
  slot_starts_.resize(slot_starts_.size() + 2, size());
}

void KeyHistory::index_ends(MemoryPool& memory) {
  PodArray<Ordinal> ends(&memory);
  ends.append({payload_.columns.back().values<Ordinal>(), size()});
  payload_.columns.pop_back();
  least_ends_.resize(size());
  for (uint32_t slot = 0; slot < slot_count(); ++slot) {
    Ordinal least = latest_ordinal;
    for (uint32_t position = slot_starts_[slot]; position < slot_starts_[slot + 1]; ++position) {
      least_ends_[position] = least = std::min(least, ends[position]);
    }
  }
  ends_.emplace(std::move(ends), memory);
}

void KeyHistory::find_slots(std::span<const KeyId> keys, uint32_t* __restrict slots) const {
  const uint32_t empty_slot = slot_count() - 1;
  if (listed_keys_.empty()) {
    for (size_t i = 0; i < keys.size(); ++i) slots[i] = std::min(keys[i] - first_key_, empty_slot);
    return;
  }
  for (size_t i = 0; i < keys.size(); ++i) {
    const uint32_t slot =
        bisect(listed_keys_.data(), 0, empty_slot, [key = keys[i]](KeyId at) { return at < key; });
    slots[i] = slot < empty_slot && listed_keys_[slot] == keys[i] ? slot : empty_slot;
  }
}

}  // namespace asofdb
