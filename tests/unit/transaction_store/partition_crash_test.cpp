#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <random>

#include "tests/unit/transaction_store/faulty_file_system.h"
#include "tests/unit/transaction_store/test_store.h"

// Fails each call that partitioning and retention make on the disk, in turn. Here `k` is a
// timestamp: small values are in the year 2000, and have expired.
namespace asofdb {
namespace {

constexpr int64_t far_future = int64_t{1} << 56;

void create_expiring_table(TestTransaction& transaction) {
  transaction.create("timed", false);
  const auto table =
      std::make_shared<TableDefinition>(*transaction.lock("timed", LockMode::Exclusive));
  table->storage_id = transaction.get().allocate_oid();
  table->columns[0].type = TypeId::Timestamp;
  table->time = {1, "64 microseconds", "1 day"};
  transaction.get().put(table);
}

// Parts that expire whole, expire in part, move as they are, and must be sorted; and side rows.
void fill_expiring_table(TestTransaction& transaction) {
  TestRows shuffled = numbered_rows(far_future + 30, 70);
  std::ranges::copy(numbered_rows(100, 5), std::back_inserter(shuffled));
  std::shuffle(shuffled.begin(), shuffled.end(), std::mt19937_64(1));
  for (const TestRows& rows :
       {numbered_rows(0, 20), numbered_rows(far_future, 40), shuffled, numbered_rows(200, 1)}) {
    transaction.insert("timed", rows);
  }
  transaction.update("timed", [](TestRow& row) {
    const bool moves = row.k % 16 == 1;
    if (moves) row.k += 40;
    return moves;
  });
}

// Returns how many calls VACUUM made.
uint64_t vacuum_with_fault(uint64_t call, Fault fault) {
  SCOPED_TRACE(fmt::format("fault {} at call {}", static_cast<int>(fault), call));
  const auto disk = std::make_shared<FaultyFileSystem>(call);
  std::optional<TestStore> store(test_options(disk));
  in_transaction(*store, create_expiring_table);
  in_transaction(*store, fill_expiring_table);
  const TestRows all = store->tables()["timed"];
  TestRows retained = all;
  std::erase_if(retained, [](const TestRow& row) { return row.k < far_future; });

  disk->fail_at(call, fault);
  const bool has_succeeded = state_of([&] { store->vacuum(); }) == "00000";
  const uint64_t calls = disk->calls();
  disk->fail_at(0, Fault::Crash);
  store.reset();
  disk->fail_at(0, Fault::None);
  if (call % 3 != 0) disk->lose_power();

  store.emplace(test_options(disk));
  const TestRows recovered = store->tables()["timed"];
  EXPECT_TRUE(recovered == retained || (recovered == all && !has_succeeded));
  store->vacuum();
  EXPECT_EQ(store->tables()["timed"], retained);
  return calls;
}

TEST(CrashSimulation, PartitioningKeepsRowsInWrittenOrderAndRetentionIsAtomic) {
  spdlog::set_level(spdlog::level::off);
  const uint64_t calls = vacuum_with_fault(0, Fault::None);
  ASSERT_GT(calls, 40U);
  for (uint64_t call = 0; call < calls && !HasFailure(); ++call) {
    vacuum_with_fault(call, Fault::Crash);
    vacuum_with_fault(call, Fault::Error);
  }
}

TEST(Retention, WorksOnAFullDisk) {
  spdlog::set_level(spdlog::level::off);
  const auto disk = std::make_shared<FaultyFileSystem>(1);
  StoreOptions options = test_options(disk);
  options.log_reserve_bytes = 16 << 10;
  TestStore store(options);
  in_transaction(store, create_expiring_table);
  in_transaction(store, fill_expiring_table);
  const auto insert = [](TestTransaction& t) { t.insert("timed", numbered_rows(far_future, 1)); };
  disk->leave_room(0);
  while (state_of([&] { in_transaction(store, insert); }) == "00000") continue;
  TestRows retained = store.tables()["timed"];
  ASSERT_GT(std::erase_if(retained, [](const TestRow& row) { return row.k < far_future; }), 0U);
  // The merges that follow may not fit.
  state_of([&] { store.vacuum(); });
  EXPECT_EQ(store.tables()["timed"], retained);
}

}  // namespace
}  // namespace asofdb
