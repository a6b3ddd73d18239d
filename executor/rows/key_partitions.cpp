#include "executor/rows/key_partitions.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "common/hash_table.h"

namespace asofdb {

KeyPartitions::KeyPartitions(PodArray<uint32_t> hashes, uint32_t bits, MemoryPool& pool)
    : pool_(&pool),
      bits_(bits),
      run_count_(divide_up(hashes.size(), run_keys)),
      hashes_(std::move(hashes)),
      ids_(&pool, hashes_.size()),
      bounds_(&pool, run_count_ * (partition_count() + 1)) {}

Task<KeyPartitions> KeyPartitions::build(PodArray<uint32_t> hashes, uint32_t bits,
                                         OperatorContext context) {
  KeyPartitions partitions(std::move(hashes), bits, context.memory());
  co_await context.for_ranges(partitions.ids_.size(), run_keys,
                              [&](size_t begin, size_t end) { partitions.sort_run(begin, end); });
  co_return partitions;
}

// A counting sort, which is stable.
void KeyPartitions::sort_run(size_t begin, size_t end) {
  const std::vector<uint32_t> unsorted(&hashes_[begin], &hashes_[end]);
  const uint32_t bits = bits_;
  std::vector<uint32_t> next(partition_count() + 1);
  next[0] = begin;
  for (const uint32_t hash : unsorted) ++next[HashTable::partition_of(hash, bits) + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::ranges::copy(next, bounds_of(begin / run_keys));
  uint32_t* hashes = hashes_.data();
  uint32_t* ids = ids_.data();
  uint32_t id = begin;
  for (const uint32_t hash : unsorted) {
    const uint32_t position = next[HashTable::partition_of(hash, bits)]++;
    hashes[position] = hash;
    ids[position] = id++;
  }
}

KeyPartitions::Members KeyPartitions::members_of(uint32_t partition) const {
  size_t count = 0;
  for (size_t run = 0; run < run_count_; ++run) {
    const uint32_t* bounds = bounds_of(run) + partition;
    count += bounds[1] - bounds[0];
    __builtin_prefetch(&ids_[bounds[0]]);
    __builtin_prefetch(&hashes_[bounds[0]]);
  }
  Members members{PodArray<uint32_t>(pool_), PodArray<uint32_t>(pool_)};
  members.ids.reserve(count);
  members.hashes.reserve(count);
  for (size_t run = 0; run < run_count_; ++run) {
    const uint32_t* bounds = bounds_of(run) + partition;
    members.ids.append({&ids_[bounds[0]], &ids_[bounds[1]]});
    members.hashes.append({&hashes_[bounds[0]], &hashes_[bounds[1]]});
  }
  return members;
}

}  // namespace asofdb
