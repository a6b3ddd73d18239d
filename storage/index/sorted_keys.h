#pragma once

#include "storage/index/encoded_key.h"

namespace asofdb {

// Keys in ascending order, and equal ones in the order of their rows. Long prefixes stay in the
// EncodedKeys that they came from.
//
// The distinct prefixes are sorted, and the rows dealt out to them by a counting sort. Rows that
// came in time order then need no more.
struct SortedKeys {
  SortedKeys(const EncodedKeys& keys, MemoryPool* pool);

  // What the keys and their sorting take together.
  static size_t peak_bytes(const EncodedKeys& keys);

  bool has_equal_keys() const;
  uint32_t group_begin(size_t group) const { return group == 0 ? 0 : group_ends[group - 1]; }

  // For each group of keys that share a prefix.
  PodArray<StringRef> prefixes;
  PodArray<uint32_t> group_ends;
  // For each key.
  PodArray<uint64_t> suffixes;
  PodArray<uint32_t> rows;
};

}  // namespace asofdb
