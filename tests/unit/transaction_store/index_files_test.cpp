#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "tests/unit/transaction_store/faulty_file_system.h"
#include "tests/unit/transaction_store/test_store.h"

namespace asofdb {
namespace {

constexpr const char* index_folder = "/data/indexes";

// In descending order, which serves no index.
TestRows unordered_rows(int64_t first, int64_t count) {
  TestRows rows = numbered_rows(first, count);
  std::ranges::reverse(rows);
  return rows;
}

void set_index_on_v(TestStore& store, bool has_index) {
  in_transaction(store, [&](TestTransaction& transaction) {
    const auto table =
        std::make_shared<TableDefinition>(*transaction.lock("a", LockMode::Exclusive));
    table->indexes.resize(1);
    if (has_index) table->indexes.push_back({transaction.get().allocate_oid(), "a_v", {{2}, {1}}});
    transaction.get().put(table);
  });
}

void create_with_rows(TestStore& store, const TestRows& rows) {
  in_transaction(store, [&](TestTransaction& transaction) {
    transaction.create("a");
    transaction.insert("a", rows);
  });
}

void expect_keys_taken(TestStore& store, const TestRows& rows) {
  for (size_t i = 0; i < rows.size(); i += 7) {
    EXPECT_EQ(state_of([&] { TestTransaction(store).insert("a", {rows[i]}); }), "23505");
  }
}

size_t count_parts(FileSystem& files) {
  return files.list("/data/blocks").size();
}

TEST(IndexFiles, NoneIsWrittenWhereThePartsOrderServes) {
  const auto files = make_memory_file_system();
  TestStore store(test_options(files));
  create_with_rows(store, numbered_rows(0, 150));
  store.checkpoint();
  EXPECT_TRUE(files->list(index_folder).empty());
  expect_keys_taken(store, numbered_rows(0, 150));
}

TEST(IndexFiles, ComeAndGoWithTheirIndex) {
  const auto files = make_memory_file_system();
  TestStore store(test_options(files));
  create_with_rows(store, unordered_rows(0, 150));
  set_index_on_v(store, true);
  store.checkpoint();
  EXPECT_EQ(files->list(index_folder).size(), 2 * count_parts(*files));
  set_index_on_v(store, false);
  store.checkpoint();
  EXPECT_EQ(files->list(index_folder).size(), count_parts(*files));
}

TEST(IndexFiles, MergesKeepThePartsOfAScatteredKeyFew) {
  const auto files = make_memory_file_system();
  TestStore store(test_options(files));
  create_with_rows(store, unordered_rows(0, 512));
  ASSERT_EQ(count_parts(*files), 8U);
  store.checkpoint();
  EXPECT_EQ(count_parts(*files), 1U);
  expect_keys_taken(store, numbered_rows(0, 512));
}

TEST(IndexFiles, ADamagedOrMissingOneLosesNothingAndIsBuiltAgain) {
  spdlog::set_level(spdlog::level::off);
  const auto files = make_memory_file_system();
  const StoreOptions options = test_options(files);
  const TestRows rows = unordered_rows(0, 128);
  {
    TestStore store(options);
    create_with_rows(store, rows);
  }
  const std::vector<std::string> names = files->list(index_folder);
  ASSERT_EQ(names.size(), 2U);
  files->open(fmt::format("{}/{}", index_folder, names[0]), OpenMode::Update)->write(30, "damage");
  files->remove(fmt::format("{}/{}", index_folder, names[1]));
  const CheckReport report = check_data_directory(options);
  ASSERT_EQ(report.problems.size(), 1U);
  EXPECT_NE(report.problems[0].find(names[0]), std::string::npos);
  {
    TestStore store(options);
    expect_keys_taken(store, rows);
    store.checkpoint();
    EXPECT_EQ(store.tables()["a"], rows);
  }
  EXPECT_EQ(files->list(index_folder).size(), count_parts(*files));
  EXPECT_TRUE(check_data_directory(options).problems.empty());
}

TEST(IndexFiles, ABackupHasTheSoundOnes) {
  spdlog::set_level(spdlog::level::off);
  const auto files = make_memory_file_system();
  StoreOptions options = test_options(files);
  TestStore store(options);
  create_with_rows(store, unordered_rows(0, 128));
  const std::vector<std::string> names = files->list(index_folder);
  files->open(fmt::format("{}/{}", index_folder, names[0]), OpenMode::Update)->truncate(50);
  sync_wait(store.instance().backup("/copy"));
  EXPECT_EQ(files->list("/copy/indexes"), std::vector{names[1]});
  options.directory = "/copy";
  EXPECT_TRUE(check_data_directory(options).problems.empty());
  TestStore restored(options);
  expect_keys_taken(restored, numbered_rows(0, 128));
}

// Returns how many calls the builds made.
uint64_t build_indexes_with_fault(uint64_t call, Fault fault) {
  SCOPED_TRACE(fmt::format("fault {} at call {}", static_cast<int>(fault), call));
  const auto disk = std::make_shared<FaultyFileSystem>(call);
  const StoreOptions options = test_options(disk);
  std::optional<TestStore> store(options);
  create_with_rows(*store, unordered_rows(0, 70));
  disk->fail_at(call, fault);
  state_of([&] { set_index_on_v(*store, true); });
  state_of([&] { store->checkpoint(); });
  const std::string inserted = state_of([&] {
    in_transaction(*store, [](TestTransaction& each) { each.insert("a", unordered_rows(70, 20)); });
  });
  const uint64_t calls = disk->calls();
  disk->fail_at(0, Fault::Crash);
  store.reset();
  disk->fail_at(0, Fault::None);
  if (call % 3 != 0) disk->lose_power();

  store.emplace(options);
  const TestRows rows = store->tables()["a"];
  EXPECT_TRUE(rows.size() == 90 || (rows.size() == 70 && inserted != "00000"));
  expect_keys_taken(*store, rows);
  set_index_on_v(*store, true);
  store->checkpoint();
  store.reset();
  EXPECT_EQ(disk->list(index_folder).size(), 2 * count_parts(*disk));
  EXPECT_EQ(check_data_directory(options).problems, std::vector<std::string>());
  return calls;
}

TEST(CrashSimulation, AFaultInAnyCallOfAnIndexBuildLosesNoKey) {
  spdlog::set_level(spdlog::level::off);
  const uint64_t calls = build_indexes_with_fault(0, Fault::None);
  ASSERT_GT(calls, 20U);
  for (uint64_t call = 0; call < calls && !HasFailure(); ++call) {
    for (const Fault fault : {Fault::Crash, Fault::Error}) build_indexes_with_fault(call, fault);
  }
}

}  // namespace
}  // namespace asofdb
