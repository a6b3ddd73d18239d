#include "transaction/keys/key_map.h"

#include <gtest/gtest.h>

#include <random>

#include "common/error.h"

namespace asofdb {
namespace {

// Every third is too long to be held inline.
std::string numbered_key(size_t number) {
  return (number % 3 == 0 ? "a rather long key " : "") + std::to_string(number);
}

TEST(UniqueKeyMap, AgreesWithAnArrayWhileItGrowsAndSplits) {
  MemoryPool memory;
  UniqueKeyMap keys(memory);
  std::vector<UniqueKeyState> expected(90'000);
  std::mt19937 random(1);
  for (RowId step = 1; step <= 250'000; ++step) {
    const size_t number = random() % expected.size();
    const std::string key = numbered_key(number);
    ASSERT_EQ(keys.find(StringRef(key)).row, expected[number].row) << step;
    expected[number] = random() % 5 == 0 ? UniqueKeyState() : UniqueKeyState{step, random() % 3};
    keys.set(StringRef(key), expected[number]);
  }
  for (size_t number = 0; number < expected.size(); ++number) {
    const UniqueKeyState found = keys.find(StringRef(numbered_key(number)));
    ASSERT_EQ(found.row, expected[number].row) << number;
    ASSERT_EQ(found.owner, expected[number].owner) << number;
  }
}

TEST(UniqueKeyMap, ALargeOneGrowsInSmallSteps) {
  MemoryPool memory;
  UniqueKeyMap keys(memory);
  size_t largest_step = 0;
  for (RowId row = 0; row < 220'000; ++row) {
    const size_t before = memory.used();
    keys.set(StringRef(std::to_string(row)), {row, 0});
    if (row > 60'000) largest_step = std::max(largest_step, memory.used() - before);
  }
  EXPECT_GT(largest_step, 0);
  EXPECT_LT(largest_step, memory.used() / 100);
}

TEST(UniqueKeyMap, RunningOutOfMemoryLosesNoKey) {
  // Too little for the first table to double, for the split, and for the parts to double.
  for (const size_t megabytes : {1, 4, 7}) {
    MemoryPool memory(megabytes << 20);
    UniqueKeyMap keys(memory);
    RowId count = 0;
    const auto fill = [&] {
      for (;; ++count) keys.set(StringRef(numbered_key(count)), {count, 0});
    };
    EXPECT_THROW(fill(), SqlError);
    EXPECT_TRUE(keys.find(StringRef(numbered_key(count))).is_vacant());
    for (RowId row = 0; row < count; ++row) {
      ASSERT_EQ(keys.find(StringRef(numbered_key(row))).row, row);
      keys.set(StringRef(numbered_key(row)), {});
    }
  }
}

TEST(UniqueKeyMap, LongKeysTakeLittleMoreThanTheirBytes) {
  constexpr size_t key_bytes = 200;
  constexpr size_t slot_bytes = 86;
  MemoryPool memory;
  UniqueKeyMap keys(memory);
  for (RowId row = 1; row <= 100'000; ++row) {
    keys.set(StringRef(fmt::format("{:{}}", row, key_bytes)), {row, 0});
    if (row > 50'000) ASSERT_LT(memory.used(), row * (key_bytes * 5 / 4 + slot_bytes));
  }
}

TEST(UniqueKeyMap, ErasedKeysGiveTheirBytesBack) {
  MemoryPool memory;
  UniqueKeyMap keys(memory);
  for (RowId row = 0; row < 10'000; ++row) {
    const std::string key = std::string(200, 'k') + std::to_string(row);
    keys.set(StringRef(key), {row, 0});
    keys.set(StringRef(key), {});
  }
  EXPECT_LT(memory.peak(), 100'000);
}

}  // namespace
}  // namespace asofdb
