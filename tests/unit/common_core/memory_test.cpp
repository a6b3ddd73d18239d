#include <gtest/gtest.h>

#include "common/error.h"
#include "common/memory/buffer.h"
#include "common/memory/large_allocator.h"

namespace asofdb {
namespace {

TEST(MemoryPools, OneThatNeverRefusesLeavesOthersNothing) {
  MemoryPool server(1000);
  MemoryPool sealing(server, MemoryPool::NeverRefuses{});
  server.charge(900);
  sealing.charge(300);
  EXPECT_EQ(server.used(), 1200U);
  EXPECT_FALSE(server.try_charge(1));
  sealing.release(300);
  EXPECT_TRUE(server.try_charge(100));
}

TEST(MemoryPool, RefusedChargeLeavesEveryPoolAsItWas) {
  MemoryPool server(1000);
  MemoryPool query(server, 600);
  const Buffer held(500, &query);
  EXPECT_THROW(Buffer(200, &query), SqlError);
  EXPECT_THROW(Buffer(501, &server), SqlError);
  EXPECT_EQ(query.used(), 500U);
  EXPECT_EQ(server.used(), 500U);
}

TEST(MemoryPool, ReclaimsToLeaveAnEighthFree) {
  MemoryPool server(1000);
  MemoryCharge cache(server);
  cache.add(900);
  server.set_reclaimer(
      [&](size_t bytes) { cache.resize(cache.bytes() - std::min(bytes, cache.bytes())); });
  MemoryPool query(server);
  EXPECT_TRUE(query.try_charge(300));
  EXPECT_EQ(cache.bytes(), 575U);
  EXPECT_FALSE(query.try_charge(701));
  EXPECT_TRUE(query.try_charge(700));
  query.release(1000);
}

TEST(PodArray, KeepsItsValuesWhileGrowingOntoLargeAllocations) {
  MemoryPool pool;
  {
    PodArray<uint64_t> values(&pool);
    const size_t count = large_allocation_bytes / sizeof(uint64_t) * 2;
    for (size_t i = 0; i < count; ++i) values.push_back(i * 3);
    for (size_t i = 0; i < count; i += 4099) ASSERT_EQ(values[i], i * 3);
    EXPECT_GE(pool.used(), count * sizeof(uint64_t));
  }
  EXPECT_EQ(pool.used(), 0U);
}

}  // namespace
}  // namespace asofdb
