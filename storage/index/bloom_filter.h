#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "common/memory/buffer.h"

namespace asofdb {

// Tells nearly all keys that are absent from those that may be present: about one in 800 passes
// wrongly. Each key sets a bit in each word of one bucket, so a test reads one cache line.
class BloomFilter {
 public:
  static void write(std::span<const uint64_t> hashes, std::string& out);
  // Throws XX001 unless the first `size` bytes could have been written so.
  BloomFilter(Buffer bytes, size_t size);

  bool may_contain(uint64_t hash) const {
    const Bucket& bucket = bytes_.as<Bucket>()[bucket_of(hash, bucket_count_)];
    uint32_t missing = 0;
    for (size_t word = 0; word < bucket.size(); ++word)
      missing |= bit_of(hash, word) & ~bucket[word];
    return missing == 0;
  }
  size_t memory_bytes() const { return bytes_.size(); }

 private:
  using Bucket = std::array<uint32_t, 8>;

  // The hash's low 40 bits choose the bits, and the others the bucket.
  static uint32_t bit_of(uint64_t hash, size_t word) { return 1U << (hash >> 5 * word & 31); }
  static size_t bucket_of(uint64_t hash, size_t count) { return (hash >> 40) * count >> 24; }

  Buffer bytes_;
  size_t bucket_count_;
};

}  // namespace asofdb
