#include <gtest/gtest.h>

#include <random>
#include <set>

#include "storage/table/row_id_set.h"
#include "tests/unit/transaction_store/test_store.h"

namespace asofdb {
namespace {

class Compaction : public testing::Test {
 protected:
  Compaction() {
    in_transaction(store, [](TestTransaction& t) { t.create("a", false); });
  }

  std::vector<uint32_t> segment_sizes() {
    TestTransaction reader(store);
    std::vector<uint32_t> sizes;
    for (const auto& segment :
         reader.get().rows(*reader.lock("a", LockMode::Reference))->segments) {
      sizes.push_back(segment->row_count());
    }
    return sizes;
  }
  void insert(int64_t first, int64_t count) {
    in_transaction(store, [&](TestTransaction& t) { t.insert("a", numbered_rows(first, count)); });
  }
  void remove(const std::function<bool(const TestRow&)>& matches) {
    in_transaction(store, [&](TestTransaction& t) { t.remove("a", matches); });
  }
  size_t block_files() const { return disk->list("/data/blocks").size(); }

  std::shared_ptr<FileSystem> disk = make_memory_file_system();
  TestStore store{test_options(disk)};
};

TEST_F(Compaction, SingleRowInsertsEndUpLikeABulkLoad) {
  for (int64_t k = 0; k < 50; ++k) {
    insert(k, 1);
    if (k % 7 == 0) store.checkpoint();
  }
  store.checkpoint();
  EXPECT_EQ(store.tables()["a"], numbered_rows(0, 50));
  for (const uint32_t size : segment_sizes())
    EXPECT_TRUE(size > 8 || size == segment_sizes().back());
  EXPECT_EQ(block_files(), segment_sizes().size());
  EXPECT_EQ(disk->list("/data/log").size(), 1U);
}

TEST_F(Compaction, ABulkLoadFillsWholeBlocksAfterTheTail) {
  insert(0, 2);
  insert(2, 40);
  EXPECT_EQ(segment_sizes(), (std::vector<uint32_t>{2, 16, 16, 8}));
  EXPECT_EQ(store.tables()["a"], numbered_rows(0, 42));
}

TEST_F(Compaction, DeletedSpaceComesBackOnceNoSnapshotHoldsIt) {
  insert(0, 64);
  std::optional<TestTransaction> reader(std::in_place, store, IsolationLevel::RepeatableRead);
  reader->get().begin_statement({});
  remove([](const TestRow& row) { return row.k < 32 || row.k % 2 == 0; });
  EXPECT_EQ(segment_sizes(), (std::vector<uint32_t>{16, 16}));
  store.checkpoint();
  EXPECT_EQ(segment_sizes(), std::vector<uint32_t>{16});
  EXPECT_EQ(block_files(), 5U);
  EXPECT_EQ(reader->read("a"), numbered_rows(0, 64));
  reader.reset();
  store.checkpoint();
  EXPECT_EQ(block_files(), 1U);
}

TEST_F(Compaction, AnOpenTransactionsDeletesFindTheirRowsAfterwards) {
  insert(0, 40);
  remove([](const TestRow& row) { return row.k % 3 == 0; });
  TestTransaction writer(store);
  writer.remove("a", [](const TestRow& row) { return row.k % 3 == 1; });
  store.vacuum();
  TestRows expected = numbered_rows(0, 40);
  std::erase_if(expected, [](const TestRow& row) { return row.k % 3 != 2; });
  EXPECT_EQ(writer.read("a"), expected);
  writer.commit();
  EXPECT_EQ(store.tables()["a"], expected);
}

TEST_F(Compaction, RolledBackBlocksAreRemoved) {
  TestTransaction(store).insert("a", numbered_rows(0, 40));
  store.checkpoint();
  EXPECT_EQ(block_files(), 0U);
}

std::set<RowId> members_of(const RowIdSet& set) {
  std::set<RowId> ids;
  for (RowIdSet::Cursor run(set); !run.done(); run.skip_to(run.first() + 1)) {
    EXPECT_EQ(run.position(), ids.size());
    ids.insert(run.first());
  }
  EXPECT_EQ(set.size(), ids.size());
  return ids;
}

TEST(RowIdSets, AgreeWithAPlainSet) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::array<RowIdSet, 2> sets;
    std::set<RowId> all;
    for (RowIdSet& set : sets) {
      for (uint64_t runs = random() % 8; runs > 0; --runs) {
        const RowId first = set.end() + (random() % 8 == 0 ? random() >> 8 : random() % 3);
        const uint64_t count = 1 + random() % 4;
        set.add(first, count);
        for (uint64_t i = 0; i < count; ++i) all.insert(first + i);
      }
    }
    const RowIdSet united = RowIdSet::unite(sets[0], sets[1]);
    ASSERT_EQ(members_of(united), all);
    ASSERT_EQ(members_of(RowIdSet::deserialize(united.serialize())), all);
  }
}

}  // namespace
}  // namespace asofdb
