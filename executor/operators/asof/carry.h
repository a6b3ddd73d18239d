#pragma once

#include <mutex>
#include <vector>

#include "executor/operators/asof/payload_store.h"
#include "executor/temporal/side.h"

namespace asofdb {

// For one search: the closest right row of each key outside the current slice. Slices take turns
// with it, in the order in which they are joined.
//
// When slices are joined in time order and the search is backward, a match outside the slice lies
// in one that came earlier, so each slice leaves its rows here for the next, and memory follows
// the number of keys. The same holds with both reversed. Otherwise the match lies in a slice that
// is still to come, so a first pass over the right side keeps one row for each key of each slice.
class Carry {
 public:
  Carry(std::span<const Type> types, MemoryPool& memory);

  // With no first pass: row rows[i] of `payload` is now the closest for keys[i].
  void replace(std::span<const KeyId> keys, const Batch& payload, Rows rows, KeyId key_count);

  // With a first pass. `offer` is thread-safe, and takes what the slice of each turn offers to
  // those before it. Then come `link`, and `pass` for each turn in order.
  void offer(size_t turn, std::span<const KeyId> keys, const Batch& payload, Rows rows);
  void link(KeyId key_count);
  void pass(size_t turn);

  // Finds the entry of each key, or null_row.
  void find(std::span<const KeyId> keys, uint32_t* entries) const;
  const PayloadStore& store() const { return store_; }

 private:
  struct EntryRange {
    uint32_t begin = 0;
    uint32_t end = 0;
  };

  PayloadStore store_;
  // Looking behind, a key is its own entry. A bit for each stays in cache with millions of keys.
  PodArray<uint64_t> has_key_;

  std::mutex foresight_mutex_;
  std::vector<EntryRange> entries_of_turn_;
  PodArray<uint32_t> entry_of_key_;
  PodArray<KeyId> key_of_entry_;
  PodArray<uint32_t> next_entry_;  // of the same key, in a later turn
};

}  // namespace asofdb
