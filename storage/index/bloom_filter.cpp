#include "storage/index/bloom_filter.h"

#include <vector>

#include "storage/index/index_page.h"

namespace asofdb {

void BloomFilter::write(std::span<const uint64_t> hashes, std::string& out) {
  constexpr size_t keys_per_bucket = 16;
  std::vector<Bucket> buckets(hashes.size() / keys_per_bucket + 1);
  for (const uint64_t hash : hashes) {
    Bucket& bucket = buckets[bucket_of(hash, buckets.size())];
    for (size_t word = 0; word < bucket.size(); ++word) bucket[word] |= bit_of(hash, word);
  }
  out.append(reinterpret_cast<const char*>(buckets.data()), buckets.size() * sizeof(Bucket));
}

BloomFilter::BloomFilter(Buffer bytes, size_t size)
    : bytes_(std::move(bytes)), bucket_count_(size / sizeof(Bucket)) {
  expect_sound_page(size > 0 && size % sizeof(Bucket) == 0);
}

}  // namespace asofdb
