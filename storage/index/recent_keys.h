#pragma once

#include <vector>

#include "common/hash_table.h"
#include "storage/index/index_spec.h"
#include "storage/index/key_probe.h"

namespace asofdb {

// An index in memory, of rows that are only ever appended: those of a chunk of the tail. Whoever
// searches it first brings it up to date. Not thread-safe.
class RecentKeys {
 public:
  explicit RecentKeys(MemoryPool* pool) : pool_(pool), keys_(pool), rows_(pool), earlier_(pool) {}

  // How many rows have been added, whether or not the index covers them.
  uint32_t row_count() const { return row_count_; }
  // Of the next `count` rows. After a failure the object must be thrown away.
  void add(const IndexedRows& indexed, uint32_t count);

  // Appends each row below `end_row` that has one of the keys.
  void find(const KeyProbe& probe, uint32_t end_row, std::vector<KeyMatch>& matches) const;

 private:
  HashTable::Slot& slot_of(const EncodedKey& key, uint64_t hash) const;

  MemoryPool* pool_;
  uint32_t row_count_ = 0;
  uint64_t least_suffix_ = UINT64_MAX;
  uint64_t greatest_suffix_ = 0;
  EncodedKeys keys_;
  // For each key, its row and the last equal key before it.
  PodArray<uint32_t> rows_;
  PodArray<uint32_t> earlier_;
  HashTable last_of_key_;
};

}  // namespace asofdb
