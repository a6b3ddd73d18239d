#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include "tests/unit/transaction_store/faulty_file_system.h"
#include "tests/unit/transaction_store/test_store.h"

namespace asofdb {
namespace {

class FullDisk : public testing::Test {
 protected:
  FullDisk() {
    spdlog::set_level(spdlog::level::off);
    for (const char* table : {"a", "b", "c"}) {
      in_transaction(*store, [&](TestTransaction& t) {
        t.create(table, false);
        t.insert(table, numbered_rows(0, 1024));
      });
    }
  }

  StoreOptions options() const {
    StoreOptions options = test_options(disk);
    options.log_reserve_bytes = 16 << 10;
    return options;
  }
  std::string attempt(const std::function<void(TestTransaction&)>& body) {
    return state_of([&] { in_transaction(*store, body); });
  }
  std::string insert(int64_t count) {
    return attempt([&](TestTransaction& t) { t.insert("a", numbered_rows(2000, count)); });
  }
  // Until not even one row fits.
  void fill() {
    disk->leave_room(0);
    std::string state;
    while ((state = insert(1)) == "00000") continue;
    EXPECT_EQ(state, "53100");
    EXPECT_EQ(insert(16), "53100");
    EXPECT_TRUE(is_full());
  }
  void restart() {
    store.reset();
    store.emplace(options());
  }
  bool is_full() { return store->instance().metrics().is_disk_full; }

  std::shared_ptr<FaultyFileSystem> disk = std::make_shared<FaultyFileSystem>(1);
  std::optional<TestStore> store{options()};
};

TEST_F(FullDisk, DropTruncateAndDeleteEachBringWritesBack) {
  const std::vector<std::function<void(TestTransaction&)>> ways_out = {
      [](TestTransaction& t) { t.drop("b"); }, [](TestTransaction& t) { t.truncate("c"); },
      [](TestTransaction& t) { t.remove("a", [](const TestRow& row) { return row.k < 1000; }); }};
  for (const auto& way_out : ways_out) {
    fill();
    const TestTables before = store->tables();
    restart();
    disk->leave_room(0);
    EXPECT_EQ(store->tables(), before);
    EXPECT_EQ(attempt(way_out), "00000");
    EXPECT_EQ(insert(16), "00000");
    EXPECT_FALSE(is_full());
  }
}

TEST_F(FullDisk, DeletesThatFreeNothingLeaveRoomForADrop) {
  fill();
  int64_t key = 0;
  const auto delete_next = [&](TestTransaction& t) {
    // Every part keeps a row.
    key += key % 64 == 63 ? 2 : 1;
    t.remove("a", [&](const TestRow& row) { return row.k == key; });
  };
  while (key < 250 && attempt(delete_next) == "00000") disk->leave_room(0);
  EXPECT_GT(key, 50);
  EXPECT_LT(key, 250);
  EXPECT_EQ(attempt([](TestTransaction& t) { t.drop("b"); }), "00000");
}

TEST_F(FullDisk, ADropFreesRowsThatAreOnlyInTheLog) {
  const TestRows wide = {{1, std::string(20'000, 'x')}};
  EXPECT_EQ(attempt([](TestTransaction& t) { t.create("logged", false); }), "00000");
  for (const char* table : {"b", "c"}) {
    EXPECT_EQ(attempt([&](TestTransaction& t) { t.drop(table); }), "00000");
  }
  store->checkpoint();
  disk->leave_room(100'000);
  while (attempt([&](TestTransaction& t) { t.insert("logged", wide); }) == "00000") continue;
  disk->leave_room(0);
  const uint64_t used = disk->used_bytes();
  EXPECT_EQ(attempt([](TestTransaction& t) { t.drop("logged"); }), "00000");
  EXPECT_LT(disk->used_bytes(), used - 50'000);
  EXPECT_EQ(attempt([&](TestTransaction& t) { t.insert("a", wide); }), "00000");
}

TEST_F(FullDisk, CheckpointsThatFailLeaveNothingBehind) {
  fill();
  for (int i = 0; i < 5; ++i) EXPECT_EQ(state_of([&] { store->checkpoint(); }), "53100");
  EXPECT_FALSE(disk->exists("/data/manifest.new"));
  EXPECT_LE(disk->list("/data/log").size(), 2U);
  EXPECT_EQ(attempt([](TestTransaction& t) { t.drop("b"); }), "00000");
}

}  // namespace
}  // namespace asofdb
