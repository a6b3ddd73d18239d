#pragma once

#include <cstdint>

#include "common/memory/buffer.h"
#include "executor/pipeline/operator_context.h"

namespace asofdb {

// Numbered keys, divided into partitions by their hashes. Thread-safe once built.
class KeyPartitions {
 public:
  // The keys of one partition in ascending order of number, with their hashes.
  struct Members {
    PodArray<uint32_t> ids;
    PodArray<uint32_t> hashes;
  };

  // `hashes` has the hash of each key. There are 2^`bits` partitions.
  static Task<KeyPartitions> build(PodArray<uint32_t> hashes, uint32_t bits,
                                   OperatorContext context);

  Members members_of(uint32_t partition) const;

 private:
  // Each run of this many keys is sorted by partition on its own, within a core's cache.
  static constexpr size_t run_keys = size_t{1} << 16;

  KeyPartitions(PodArray<uint32_t> hashes, uint32_t bits, MemoryPool& pool);

  size_t partition_count() const { return size_t{1} << bits_; }
  // Where each partition starts within a run, and then where the last one ends.
  uint32_t* bounds_of(size_t run) const { return &bounds_[run * (partition_count() + 1)]; }
  void sort_run(size_t begin, size_t end);

  MemoryPool* pool_;
  uint32_t bits_;
  size_t run_count_;
  PodArray<uint32_t> hashes_;
  PodArray<uint32_t> ids_;
  PodArray<uint32_t> bounds_;
};

}  // namespace asofdb
