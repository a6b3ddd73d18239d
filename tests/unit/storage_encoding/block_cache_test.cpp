#include "storage/cache/block_cache.h"

#include <gtest/gtest.h>

#include <thread>

#include "common/vector/vector_builder.h"

#include "storage/encoding/column_codec.h"

namespace asofdb {
namespace {

// With what the cache adds for a column, a little over 8,000 bytes.
std::shared_ptr<const ColumnData> cache_column(BlockCache& cache, BlockCache::Key key) {
  const Vector values = Vector::constant(Value::int8(static_cast<int64_t>(key.file)), 1000);
  Buffer bytes = encode_column(values, nullptr, Encoding::Plain).bytes;
  Buffer charged(bytes.size(), &cache.pool());
  std::memcpy(charged.data(), bytes.data(), bytes.size());
  const OpenedColumn column = open_column(std::move(charged), TypeId::Int8, 1000, &cache.pool());
  return cache.insert(key, column.data, column.memory_bytes);
}

TEST(BlockCache, EvictsTheLeastRecentlyUsed) {
  MemoryPool server;
  BlockCache cache(server, 30000);
  for (const uint64_t block : {1, 2, 3}) cache_column(cache, {block, 0});
  EXPECT_TRUE(cache.find<ColumnData>({1, 0}));
  cache_column(cache, {4, 0});
  EXPECT_FALSE(cache.find<ColumnData>({2, 0}));
  EXPECT_TRUE(cache.find<ColumnData>({1, 0}));
  EXPECT_FALSE(cache.find<ColumnData>({1, 1}));
  EXPECT_EQ(cache.usage().evictions, 1);
  EXPECT_LE(server.used(), 30000);
}

TEST(BlockCache, KeepsTheFirstOfTwoInsertsAndErasesWholeBlocks) {
  MemoryPool server;
  BlockCache cache(server, 100000);
  const auto first = cache_column(cache, {1, 0});
  EXPECT_EQ(cache_column(cache, {1, 0}), first);
  cache_column(cache, {1, 1});
  cache_column(cache, {2, 0});
  cache.erase_file(1);
  EXPECT_EQ(cache.usage().items, 1);
  EXPECT_EQ(first->read(0, 1).at<int64_t>(0), 1);
}

TEST(BlockCache, GivesUpIdleColumnsToOtherUsersOfMemory) {
  MemoryPool server(40000);
  BlockCache cache(server, 40000);
  server.set_reclaimer([&](size_t bytes) { cache.reclaim(bytes); });
  const auto in_use = cache_column(cache, {1, 0});
  for (const uint64_t block : {2, 3, 4}) cache_column(cache, {block, 0});
  // Two columns of 8,000 bytes fit beside it in seven eighths of the limit.
  const Buffer query_memory(18000, &server);
  EXPECT_EQ(cache.find<ColumnData>({1, 0}), in_use);
  EXPECT_EQ(cache.usage().items, 2);
  const Buffer more_memory(2000, &server);
  EXPECT_EQ(cache.find<ColumnData>({1, 0}), in_use);
  EXPECT_EQ(cache.usage().items, 1);
}

TEST(BlockCache, ServesManyThreads) {
  MemoryPool server;
  BlockCache cache(server, 50000);
  const auto work = [&](uint64_t stride) {
    for (uint64_t i = 0; i < 200; ++i) {
      const uint64_t block = i * stride % 11;
      auto column = cache.find<ColumnData>({block, 0});
      if (!column) column = cache_column(cache, {block, 0});
      EXPECT_EQ(column->read(999, 1).at<int64_t>(0), block);
      if (i % 50 == 0) cache.erase_file(block);
    }
  };
  std::thread other(work, 3);
  work(5);
  other.join();
  cache.reclaim(50000);
  EXPECT_EQ(server.used(), 0);
}

}  // namespace
}  // namespace asofdb
