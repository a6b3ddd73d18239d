#pragma once

#include "executor/operators/asof/join_shape.h"
#include "executor/temporal/timed_segment.h"

namespace asofdb {

// Matches rows within a slice whose right side is in order of key and then time. Each key's rows
// are one ascending run there, so neither side needs a sort. One for each worker.
class KeyRuns {
 public:
  explicit KeyRuns(MemoryPool& memory) : runs_(&memory), keys_(&memory) {}

  // False, and soon, if the rows are not in such runs. Every key of both sides is below
  // `key_count`.
  bool find(const SliceRows& right, KeyId key_count);
  // As Sweep::run, for the rows last given to `find`. Rows are numbered in input order.
  void match(const SliceRows& left, const SliceRows& right, Search search,
             PodArray<uint32_t>& matches, PodArray<KeyId>& outer_keys,
             PodArray<uint32_t>& outer_rows) const;

 private:
  PodArray<RowSpan> runs_;  // by key
  PodArray<KeyId> keys_;    // whose runs are not empty
};

}  // namespace asofdb
