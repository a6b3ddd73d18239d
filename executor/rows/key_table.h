#pragma once

#include <span>
#include <vector>

#include "executor/rows/hash_slots.h"
#include "executor/rows/packed_rows.h"

namespace asofdb {

// The keys whose hashes begin with the `bits` bits of `index`.
struct HashPartition {
  uint32_t bits = 0;
  uint32_t index = 0;
};

// Numbers distinct keys from 0, in the order first seen. Keys are comparable vectors, at least one,
// and NULL equals NULL. It copies the strings that it keeps. Only const methods are thread-safe.
class KeyTable {
 public:
  // Some keys of a table, by number, with their hashes.
  struct Members {
    PodArray<uint32_t> ids;
    PodArray<uint32_t> hashes;
  };

  // A table for one partition is told how many bits of the hash all of its keys share.
  KeyTable(std::span<const Type> types, MemoryPool& pool, uint32_t partition_bits = 0);

  uint32_t size() const { return keys_.size(); }
  size_t capacity() const { return slots_.capacity(); }
  void reserve(size_t size);
  // Doubles the capacity in short steps. `add` would do it at one go.
  Task<void> grow(OperatorContext context);

  // Writes the number of each row's key to `ids`.
  void add(std::span<const Vector> keys, uint32_t count, uint32_t* ids);
  // Likewise for keys of a table that is not for one partition.
  void add(const KeyTable& source, Rows source_ids, const uint32_t* hashes, uint32_t* ids);
  // The rows of the last `add` whose keys were new.
  Rows new_rows() const { return {new_rows_.data(), new_rows_.size()}; }

  Members members_of(HashPartition partition) const;
  std::vector<Vector> read(uint32_t begin, uint32_t count) const {
    return keys_.unpack(begin, count);
  }

 private:
  void add_pending(uint32_t* ids);
  void prefetch_pending() const;

  MemoryPool& pool_;
  uint32_t partition_bits_;
  HashSlots slots_;
  PackedRows keys_;
  Arena strings_;
  PackedRows pending_;
  PodArray<uint32_t> pending_hashes_;
  PodArray<uint32_t> new_rows_;
};

}  // namespace asofdb
