#pragma once

#include <span>
#include <vector>

#include "common/hash_table.h"
#include "executor/rows/key_partitions.h"
#include "executor/rows/packed_rows.h"

namespace asofdb {

// Numbers distinct keys from 0, in the order first seen. Keys are comparable vectors, at least one,
// and NULL equals NULL. It copies the strings that it keeps. Only const methods are thread-safe.
class KeyTable {
 public:
  KeyTable(std::span<const Type> types, MemoryPool& pool);

  uint32_t size() const { return keys_.size(); }
  size_t capacity() const { return table_.capacity(); }
  void reserve(size_t size);
  // Doubles the capacity in short steps. `add` would do it at one go.
  Task<void> grow(OperatorContext context);

  // Writes the number of each row's key to `ids`.
  void add(std::span<const Vector> keys, uint32_t count, uint32_t* ids);
  // Likewise for some keys of another table, with their hashes.
  void add(const KeyTable& source, Rows source_ids, const uint32_t* hashes, uint32_t* ids);
  // The rows of the last `add` whose keys were new.
  Rows new_rows() const { return {new_rows_.data(), new_rows_.size()}; }

  // Frees the hash table, so the keys can then only be read.
  Task<KeyPartitions> partition(uint32_t bits, OperatorContext context);
  std::vector<Vector> read(uint32_t begin, uint32_t count) const {
    return keys_.unpack(begin, count);
  }

 private:
  void add_pending(uint32_t* ids);
  void prefetch_pending() const;
  void find_likely(uint32_t* ids);
  void find_or_add(uint32_t* ids);

  MemoryPool& pool_;
  HashTable table_;
  PackedRows keys_;
  Arena strings_;
  PackedRows pending_;
  PodArray<uint32_t> pending_hashes_;
  PodArray<uint32_t> new_rows_;
  bool expects_known_keys_ = false;  // as most of the last batch's were
};

}  // namespace asofdb
