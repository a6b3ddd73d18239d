#include "storage/index/recent_keys.h"

#include <algorithm>

namespace asofdb {

HashTable::Slot& RecentKeys::slot_of(const EncodedKey& key, uint64_t hash) const {
  return last_of_key_.find(HashTable::short_hash(hash),
                           [&](uint32_t number) { return keys_[number] == key; });
}

void RecentKeys::add(const IndexedRows& indexed, uint32_t count) {
  const uint32_t first = keys_.size();
  keys_.append(indexed.keys);
  if (keys_.size() > last_of_key_.capacity()) {
    HashTable larger = HashTable::with_capacity(keys_.size(), pool_);
    larger.add_slots(last_of_key_, 0, last_of_key_.slot_count());
    last_of_key_ = std::move(larger);
  }
  for (uint32_t number = first; number < keys_.size(); ++number) {
    const EncodedKey key = keys_[number];
    const uint64_t hash = key.hash();
    HashTable::Slot& slot = slot_of(key, hash);
    rows_.push_back(row_count_ + indexed.row(number - first));
    earlier_.push_back(slot.row());
    slot = {HashTable::short_hash(hash), number};
    least_suffix_ = std::min(least_suffix_, key.suffix);
    greatest_suffix_ = std::max(greatest_suffix_, key.suffix);
  }
  row_count_ += count;
}

void RecentKeys::find(const KeyProbe& probe, uint32_t end_row,
                      std::vector<KeyMatch>& matches) const {
  if (keys_.size() == 0 || !probe.has_suffix_between(least_suffix_, greatest_suffix_)) return;
  for (uint32_t key = 0; key < probe.keys().size(); ++key) {
    uint32_t number = slot_of(probe.keys()[key], probe.hashes()[key]).row();
    for (; number != null_row; number = earlier_[number]) {
      if (rows_[number] < end_row) matches.push_back({key, rows_[number]});
    }
  }
}

}  // namespace asofdb
