#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "storage/index/encoded_key.h"

namespace asofdb {

// Keys to look for, prepared once for all the places where they may be. They are distinct, and
// numbered in ascending order. Not thread-safe.
class KeyProbe {
 public:
  // Leaves out keys that have a NULL, unless `nulls_match`.
  KeyProbe(EncodedKeys keys, bool nulls_match);

  bool empty() const { return keys_.empty(); }
  std::span<const EncodedKey> keys() const { return keys_; }
  std::span<const uint64_t> hashes() const { return hashes_; }
  // These two return a key's number, or `null_row`. The row is one of those given.
  uint32_t number_at(uint32_t row) const { return numbers_[row]; }
  uint32_t find(const EncodedKey& key) const;
  // Both bounds are included.
  bool has_suffix_between(uint64_t least, uint64_t greatest) const;

 private:
  EncodedKeys source_;
  std::vector<EncodedKey> keys_;
  std::vector<uint64_t> hashes_;
  std::vector<uint32_t> numbers_;
  uint64_t least_suffix_ = UINT64_MAX;
  uint64_t greatest_suffix_ = 0;
  mutable std::vector<uint64_t> sorted_suffixes_;  // made when the bounds above do not tell
};

// One place where a key of a probe was found.
struct KeyMatch {
  uint32_t key;
  uint32_t position;
};

}  // namespace asofdb
