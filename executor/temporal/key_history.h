#pragma once

#include <vector>

#include "executor/temporal/gathered_rows.h"

namespace asofdb {

// Every right row, in memory, with each key's rows in time order. Immutable once built.
class KeyHistory {
 public:
  // The rows that one left row could match, from the closest to the furthest.
  struct Candidates {
    uint32_t next = 0;
    uint32_t count = 0;
  };

  explicit KeyHistory(const JoinContext& join);
  // Only with `searches_forward` can candidates be taken in that direction.
  Task<void> build(GatheredRows& rows, const SideColumns& columns, bool searches_forward);

  const Batch& payload() const { return payload_; }
  Candidates candidates(KeyId key, Ordinal time, Search search, std::optional<Int128> reach) const;
  // Removes the closest candidate, and returns it as a row of the payload.
  uint32_t take(Candidates& candidates, Search search) const {
    --candidates.count;
    return search.is_forward ? forward_rows_[candidates.next++] : rows_[--candidates.next];
  }

 private:
  Task<void> group_by_key(GatheredRows& rows, std::span<const Type> types);
  void sort_keys(size_t begin, size_t end);

  JoinContext join_;
  Batch payload_;
  PodArray<uint32_t> key_starts_;
  PodArray<Ordinal> times_;
  PodArray<uint32_t> rows_;
  // The same with each run of equal times reversed, since the last of them comes first both ways.
  PodArray<uint32_t> forward_rows_;
};

}  // namespace asofdb
