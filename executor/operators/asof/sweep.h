#pragma once

#include <span>

#include "executor/operators/asof/join_shape.h"

namespace asofdb {

// Replaces each row by its entry in `numbers`, if there are any. Leaves null_row as it is.
void renumber_rows(std::span<uint32_t> rows, const uint32_t* numbers);

// A slice's rows in time order. Equal times keep their input order.
class SortedRows {
 public:
  explicit SortedRows(MemoryPool& memory) : sorter_(memory), order_(&memory), keys_(&memory) {}

  // Sorts the times and keys of `rows` in place, if they need it, and readies them for a sweep.
  void sort(SliceRows& rows);
  // For each position in time order, the row in input order. Null if they are the same.
  const uint32_t* order() const { return order_.empty() ? nullptr : order_.data(); }

 private:
  TimeSorter sorter_;
  PodArray<uint32_t> order_;
  PodArray<KeyId> keys_;
};

// Matches rows within one slice by walking both sides in time order while remembering the closest
// right row of each key. Rows are numbered in time order. One for each worker.
class Sweep {
 public:
  explicit Sweep(MemoryPool& memory)
      : closest_(&memory), reversed_rows_(&memory), reversed_keys_(&memory) {}

  // Sets each left row's match, or null_row. Every key is below `key_count`.
  // Also lists each right key with the row that left rows beyond this slice would match.
  void run(const SliceRows& left, const SliceRows& right, Search search, KeyId key_count,
           PodArray<uint32_t>& matches, PodArray<KeyId>& outer_keys,
           PodArray<uint32_t>& outer_rows);

 private:
  bool reverse_ties(const SliceRows& right);
  void collect_outer_rows(const SliceRows& right, PodArray<KeyId>& keys, PodArray<uint32_t>& rows);

  // By key. All null_row between runs.
  PodArray<uint32_t> closest_;
  PodArray<uint32_t> reversed_rows_;
  PodArray<KeyId> reversed_keys_;
};

}  // namespace asofdb
