#pragma once

#include <optional>
#include <vector>

#include "executor/rows/stored_rows.h"
#include "executor/temporal/gathered_rows.h"
#include "executor/temporal/minimum_tree.h"

namespace asofdb {

// Right rows of a time join in memory, by key and within a key by time. It holds all of them, those
// of some slices of time, or one page of those that have spilled. A *position* numbers its rows in
// that order. Immutable.
class KeyHistory {
 public:
  // `sorted` has gathered rows in that order, with flat times and keys. With `has_ends` they are
  // intervals, and the last column holds RangeShape's ordinals of their ends.
  KeyHistory(StoredRows sorted, bool has_ends, uint64_t first_row, MemoryPool& memory);

  uint32_t size() const { return payload_.size; }
  // These are by position. The payload's columns are flat, or dictionaries.
  const Ordinal* times() const { return gathered_times(rows_.batch).data(); }
  const Batch& payload() const { return payload_; }
  // Of a page: how many rows the pages before it have.
  uint64_t first_row() const { return first_row_; }

  // Keys have small numbers here, for arrays with an entry for each. Any key has one, and those of
  // keys without rows may be shared.
  uint32_t slot_count() const { return static_cast<uint32_t>(slot_starts_.size() - 1); }
  void find_slots(std::span<const KeyId> keys, uint32_t* slots) const;
  // Slot i has the positions from slot_starts()[i] up to slot_starts()[i + 1].
  const uint32_t* slot_starts() const { return slot_starts_.data(); }

  bool has_ends() const { return ends_.has_value(); }
  const MinimumTree& ends() const { return *ends_; }
  // For each position, the least end of its key so far.
  const Ordinal* least_ends() const { return least_ends_.data(); }

 private:
  void index_keys();
  void index_ends(MemoryPool& memory);

  StoredRows rows_;
  Batch payload_;
  uint64_t first_row_;
  // A key's slot is its place in `listed_keys_`, or without that its distance from `first_key_`.
  KeyId first_key_ = 0;
  PodArray<KeyId> listed_keys_;
  PodArray<uint32_t> slot_starts_;
  std::optional<MinimumTree> ends_;
  PodArray<Ordinal> least_ends_;
};

// Whether an array over the keys from `first` to `last` costs little beside that many rows.
inline bool are_keys_dense(KeyId first, KeyId last, size_t rows) {
  return last - first <= rows * 8;
}

}  // namespace asofdb
