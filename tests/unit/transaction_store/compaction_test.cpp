#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "storage/table/table_cursor.h"
#include "storage/table/table_snapshot.h"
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
    const auto rows = reader.get().rows(*reader.lock("a", LockMode::Reference));
    for (const auto run : {asofdb::Run::Main, asofdb::Run::Side}) {
      TableCursor cursor(sync_wait(rows->versions()), run, {});
      for (const Segment& segment : sync_wait(cursor.all())) sizes.push_back(segment.row_count());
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
  EXPECT_LE(block_files(), 4U);
  EXPECT_EQ(disk->list("/data/log").size(), 1U);
  store.vacuum();
  EXPECT_EQ(store.tables()["a"], numbered_rows(0, 50));
  EXPECT_LE(block_files(), 2U);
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
  EXPECT_EQ(block_files(), 2U);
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

TEST_F(Compaction, AnUpdatedRowKeepsItsPlaceThroughEveryMerge) {
  insert(0, 200);
  TestRows expected = numbered_rows(0, 200);
  for (const int64_t modulus : {50, 3, 1, 7}) {
    const auto change = [&](TestRow& row) {
      if (row.k % modulus == 0) row.v = row.v.value_or("") + "u";
      return row.k % modulus == 0;
    };
    in_transaction(store, [&](TestTransaction& t) { t.update("a", change); });
    std::ranges::for_each(expected, change);
    EXPECT_EQ(store.tables()["a"], expected);
    store.checkpoint();
    EXPECT_EQ(store.tables()["a"], expected);
  }
  store.vacuum();
  EXPECT_EQ(store.tables()["a"], expected);
  const std::vector<uint32_t> sizes = segment_sizes();
  EXPECT_EQ(std::reduce(sizes.begin(), sizes.end()), 200U);
}

TEST_F(Compaction, AnOldSnapshotCannotOverwriteAnUpdateThatAMergeHasFoldedIn) {
  insert(0, 40);
  const auto set_value = [](int64_t key) {
    return [key](TestRow& row) { return row.k == key && (row.v = "new").has_value(); };
  };
  TestTransaction old(store, IsolationLevel::RepeatableRead);
  old.get().begin_statement({});
  in_transaction(store, [&](TestTransaction& t) { t.update("a", set_value(7)); });
  store.vacuum();
  EXPECT_EQ(state_of([&] { old.update("a", set_value(8)); }), "00000");
  EXPECT_EQ(state_of([&] { old.update("a", set_value(7)); }), "40001");
}

TEST(RowMarkSets, AgreeWithAPlainSet) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::array<RowMarks, 2> marks;
    std::set<uint32_t> all;
    for (size_t i = 0; i < 6; ++i) {
      std::set<uint32_t> rows;
      for (uint64_t count = random() % (seed * 50 + 1); count > 0; --count) {
        rows.insert(random() % max_block_rows);
      }
      const RowMarks before = marks[i % 2];
      const std::vector<uint32_t> rows_before = before.rows();
      marks[i % 2].add(std::vector(rows.begin(), rows.end()));
      ASSERT_EQ(before.rows(), rows_before);
      all.merge(rows);
    }
    marks[0].add(marks[1]);
    ASSERT_EQ(marks[0].rows(), std::vector(all.begin(), all.end()));
    const std::vector<uint32_t> others = marks[0].other_rows(max_block_rows);
    ASSERT_EQ(others.size() + all.size(), max_block_rows);
    ASSERT_TRUE(std::ranges::none_of(others, [&](uint32_t row) { return marks[0].contains(row); }));
  }
}

}  // namespace
}  // namespace asofdb
