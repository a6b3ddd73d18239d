#include "common/hash_table.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <random>
#include <vector>

#include "common/vector/distinct_values.h"

namespace asofdb {
namespace {

// The longest run of full slots bounds the length of every search.
size_t longest_run_after_adding(const std::vector<uint32_t>& hashes) {
  const HashTable table = HashTable::with_capacity(hashes.size(), nullptr);
  std::vector<const HashTable::Slot*> slots;
  for (const uint32_t hash : hashes) {
    HashTable::Slot& slot = table.find(hash, [](uint32_t) { return false; });
    slot = {hash, static_cast<uint32_t>(slots.size())};
    slots.push_back(&slot);
  }
  std::ranges::sort(slots);
  size_t longest = 0;
  for (size_t i = 0, run = 0; i < slots.size(); ++i) {
    run = i > 0 && slots[i] == slots[i - 1] + 1 ? run + 1 : 1;
    longest = std::max(longest, run);
  }
  return longest;
}

// Of consecutive integers, which differ in few bits.
std::vector<uint32_t> hashes_where(const std::function<bool(uint64_t hash)>& is_wanted) {
  std::vector<uint32_t> hashes;
  for (uint64_t key = 0; hashes.size() < 5000; ++key) {
    if (is_wanted(hash_integer(key))) hashes.push_back(HashTable::short_hash(hash_integer(key)));
  }
  return hashes;
}

TEST(HashTableTest, SpreadsTheKeysOfOneHashPartition) {
  for (const uint32_t bits : {0, 1, 4, 8}) {
    const auto is_in_partition = [bits](uint64_t hash) {
      return HashTable::partition_of(HashTable::short_hash(hash), bits) == 0;
    };
    EXPECT_LT(longest_run_after_adding(hashes_where(is_in_partition)), 150U) << bits;
  }
}

TEST(HashTableTest, SpreadsKeysThatWereStoredInOrderOfTheirWholeHashes) {
  EXPECT_LT(longest_run_after_adding(hashes_where([](uint64_t hash) { return hash >> 58 == 0; })),
            150U);
}

TEST(HashTableTest, ExchangeChainsTheRowsOfAKey) {
  const std::vector<int> keys{5, 6, 5, 7, 6, 5};
  HashTable table = HashTable::with_capacity(keys.size(), nullptr);
  std::vector<uint32_t> previous;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    // One hash for all, so that only the comparison tells keys apart.
    previous.push_back(
        table.exchange(9, row, [&](uint32_t other) { return keys[other] == keys[row]; }));
  }
  EXPECT_EQ(previous, (std::vector<uint32_t>{null_row, null_row, 0, null_row, 1, 2}));
}

TEST(DistinctValuesTest, NumbersValuesInOrderOfArrival) {
  std::mt19937 random(2);
  MemoryPool memory;
  DistinctValues<int64_t> values(&memory);
  std::map<int64_t, uint32_t> expected;
  for (int i = 0; i < 20'000; ++i) {
    const int64_t value = static_cast<int64_t>(random() % 15'000) << 40;
    const auto [entry, is_new] = expected.try_emplace(value, expected.size());
    ASSERT_EQ(values.find(value), is_new ? null_row : entry->second);
    ASSERT_EQ(values.add(value), entry->second);
    ASSERT_EQ(values[entry->second], value);
  }
  EXPECT_EQ(values.size(), expected.size());
  EXPECT_GT(memory.used(), expected.size() * sizeof(int64_t));
}

}  // namespace
}  // namespace asofdb
