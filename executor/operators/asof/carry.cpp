#include "executor/operators/asof/carry.h"

#include <numeric>

#include "common/vector/indexed_loop.h"

namespace asofdb {

Carry::Carry(std::span<const Type> types, MemoryPool& memory)
    : store_(types, memory),
      has_key_(&memory),
      entry_of_key_(&memory),
      key_of_entry_(&memory),
      next_entry_(&memory) {}

void Carry::replace(std::span<const KeyId> keys, const Batch& payload, Rows rows, KeyId key_count) {
  if (keys.empty()) return;
  has_key_.resize(std::max(has_key_.size(), bits::word_count(key_count)), 0);
  store_.resize(key_count);
  store_.write(payload, rows, keys);
  for_each_index(keys, [has_key = has_key_.data()](size_t, KeyId key) { bits::set(has_key, key); });
}

void Carry::offer(size_t turn, std::span<const KeyId> keys, const Batch& payload, Rows rows) {
  if (keys.empty()) return;
  const std::lock_guard lock(foresight_mutex_);
  if (key_of_entry_.size() + keys.size() >= null_row) {
    throw SqlError(SqlState::ProgramLimitExceeded, "ASOF join looks ahead over too many keys");
  }
  const auto begin = static_cast<uint32_t>(key_of_entry_.size());
  std::vector<uint32_t> entries(keys.size());
  std::iota(entries.begin(), entries.end(), begin);
  key_of_entry_.append(keys);
  store_.resize(key_of_entry_.size());
  store_.write(payload, rows, entries);
  if (entries_of_turn_.size() <= turn) entries_of_turn_.resize(turn + 1);
  entries_of_turn_[turn] = {begin, static_cast<uint32_t>(key_of_entry_.size())};
}

void Carry::link(KeyId key_count) {
  entry_of_key_.resize(key_count, null_row);
  next_entry_.resize(key_of_entry_.size());
  for (size_t turn = entries_of_turn_.size(); turn-- > 0;) {
    for (uint32_t entry = entries_of_turn_[turn].begin; entry < entries_of_turn_[turn].end;
         ++entry) {
      next_entry_[entry] = std::exchange(entry_of_key_[key_of_entry_[entry]], entry);
    }
  }
}

void Carry::pass(size_t turn) {
  if (turn >= entries_of_turn_.size()) return;
  for (uint32_t entry = entries_of_turn_[turn].begin; entry < entries_of_turn_[turn].end; ++entry) {
    entry_of_key_[key_of_entry_[entry]] = next_entry_[entry];
  }
}

void Carry::find(std::span<const KeyId> keys, uint32_t* __restrict entries) const {
  if (!entry_of_key_.empty()) {
    for (size_t i = 0; i < keys.size(); ++i) {
      entries[i] = keys[i] < entry_of_key_.size() ? entry_of_key_[keys[i]] : null_row;
    }
    return;
  }
  const uint64_t* has_key = has_key_.data();
  const size_t known_keys = has_key_.size() * 64;
  for (size_t i = 0; i < keys.size(); ++i) {
    const uint32_t is_known = keys[i] < known_keys ? bits::get(has_key, keys[i]) : 0;
    entries[i] = keys[i] | (is_known - 1);
  }
}

}  // namespace asofdb
