#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <random>
#include <set>
#include <thread>

#include "tests/unit/transaction_store/test_store.h"
#include "transaction/statement_attempt.h"

namespace asofdb {
namespace {

constexpr LockWait without_waiting{.no_wait = true};

class Concurrency : public testing::Test {
 protected:
  Concurrency() {
    in_transaction(*store, [](TestTransaction& t) {
      t.create("a");
      t.create("b");
    });
  }

  // Runs `body(thread, random)` on several threads, while another compacts without pause.
  void race(int thread_count, const std::function<void(int, std::mt19937&)>& body) {
    std::jthread compactor([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) store->vacuum();
    });
    std::vector<std::jthread> threads;
    for (int thread = 0; thread < thread_count; ++thread) {
      threads.emplace_back([&body, thread] {
        std::mt19937 random(thread);
        EXPECT_EQ(state_of([&] { body(thread, random); }), "00000");
      });
    }
  }

  // What the log and the manifest give must be what was in memory.
  void expect_same_after_restart() {
    const TestTables before = store->tables();
    store.reset();
    store.emplace(test_options(disk));
    EXPECT_EQ(store->tables(), before);
  }

  // Runs a statement until it is not stale, as the executor does.
  static void in_attempts(TestTransaction& transaction, const std::function<void()>& statement) {
    for (StatementAttempt attempt(transaction.get());; attempt.undo()) {
      try {
        return statement();
      } catch (const SqlError& error) {
        if (!transaction.get().is_stale() || error.state() != SqlState::SerializationFailure) throw;
      }
    }
  }

  static void add_to(TestTransaction& transaction, const std::string& table, int64_t k,
                     int amount) {
    in_attempts(transaction, [&] {
      transaction.update(table, [&](TestRow& row) {
        if (row.k == k) row.v = std::to_string(std::stoi(*row.v) + amount);
        return row.k == k;
      });
    });
  }

  std::shared_ptr<FileSystem> disk = make_memory_file_system();
  std::optional<TestStore> store{test_options(disk)};
};

TEST_F(Concurrency, TransfersKeepTheirTotalUnderEverySnapshot) {
  constexpr int accounts = 20;
  TestRows rows;
  for (int k = 0; k < accounts; ++k) rows.push_back({k, "100"});
  for (const char* table : {"a", "b"}) {
    in_transaction(*store, [&](TestTransaction& t) { t.insert(table, rows); });
  }
  race(4, [&](int, std::mt19937& random) {
    for (int done = 0; done < 40;) {
      TestTransaction t(
          *store, random() % 2 ? IsolationLevel::RepeatableRead : IsolationLevel::ReadCommitted);
      const bool starts_with_a = random() % 4 != 0;
      const std::string state = state_of([&] {
        add_to(t, starts_with_a ? "a" : "b", random() % accounts, -7);
        add_to(t, starts_with_a ? "b" : "a", random() % accounts, 7);
        t.commit();
        ++done;
      });
      t.get().rollback();
      ASSERT_TRUE(state == "00000" || state == "40001" || state == "40P01") << state;
      int total = 0;
      for (const auto& [name, seen] : store->tables()) {
        ASSERT_EQ(std::ssize(seen), accounts);
        for (const TestRow& row : seen) total += std::stoi(*row.v);
      }
      ASSERT_EQ(total, 2 * accounts * 100);
    }
  });
  expect_same_after_restart();
}

TEST_F(Concurrency, IncrementsAreNeverLost) {
  in_transaction(*store, [](TestTransaction& t) { t.insert("a", {{1, "0"}}); });
  race(4, [&](int, std::mt19937&) {
    for (int i = 0; i < 50; ++i)
      in_transaction(*store, [](TestTransaction& t) { add_to(t, "a", 1, 1); });
  });
  EXPECT_EQ(store->tables()["a"], (TestRows{{1, "200"}}));
  expect_same_after_restart();
}

TEST_F(Concurrency, EachKeyIsTakenOnce) {
  std::atomic<int> held = 0;
  race(4, [&](int, std::mt19937& random) {
    for (int i = 0; i < 100; ++i) {
      TestTransaction t(*store);
      const int64_t k = random() % 30;
      int change = 0;
      const std::string state = state_of([&] {
        if (random() % 3 == 0) {
          in_attempts(t, [&] {
            change = 0;
            t.remove("a", [&](const TestRow& row) { return row.k == k && (--change, true); });
          });
        }
        t.insert("a", numbered_rows((k + 1) % 30, 1));
        if (random() % 4 == 0) return;
        t.commit();
        held += change + 1;
      });
      ASSERT_TRUE(state == "00000" || state == "23505" || state == "40P01") << state;
    }
  });
  const TestRows rows = store->tables()["a"];
  std::set<int64_t> keys;
  for (const TestRow& row : rows) keys.insert(row.k);
  EXPECT_EQ(keys.size(), rows.size());
  EXPECT_EQ(std::ssize(rows), held);
  for (int64_t k = 0; k < 30; ++k) {
    EXPECT_EQ(state_of([&] { TestTransaction(*store).insert("a", numbered_rows(k, 1)); }),
              keys.contains(k) ? "23505" : "00000");
  }
}

TEST_F(Concurrency, AnInsertWaitsForTheOutcomeOfAnEqualKey) {
  for (const bool commits : {false, true}) {
    TestTransaction first(*store);
    first.insert("a", numbered_rows(1, 1));
    const auto insert_same = [&](LockWait wait) {
      return state_of([&] { TestTransaction(*store).insert("a", numbered_rows(1, 1), wait); });
    };
    EXPECT_EQ(insert_same(without_waiting), "55P03");
    auto second = std::async(std::launch::async, insert_same, LockWait());
    commits ? first.commit() : first.get().rollback();
    EXPECT_EQ(second.get(), commits ? "23505" : "00000");
  }
}

TEST_F(Concurrency, ARollbackToASavepointEndsTheWaitsForWhatItUndoes) {
  TestTransaction holder(*store);
  holder.insert("a", numbered_rows(1, 1));
  holder.get().savepoint("s");
  holder.insert("a", numbered_rows(2, 1));
  holder.get().savepoint("released");
  holder.insert("a", numbered_rows(3, 1));
  holder.get().release_savepoint("released");
  const auto insert = [&](int64_t k, LockWait wait) {
    return state_of([&] { TestTransaction(*store).insert("a", numbered_rows(k, 1), wait); });
  };
  std::vector<std::future<std::string>> waiters;
  for (const int64_t k : {2, 3}) {
    waiters.push_back(std::async(std::launch::async, insert, k, LockWait{.timeout_ms = 30'000}));
    EXPECT_EQ(waiters.back().wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
  }
  holder.get().rollback_to_savepoint("s");
  for (auto& waiter : waiters) EXPECT_EQ(waiter.get(), "00000");
  EXPECT_EQ(insert(1, without_waiting), "55P03");
  holder.insert("a", numbered_rows(2, 1));
  EXPECT_EQ(insert(2, without_waiting), "55P03");
}

TEST_F(Concurrency, LockModesConflictAsDocumented) {
  using enum LockMode;
  const std::vector<std::pair<LockMode, std::string>> rows = {{Reference, ".......x"},
                                                              {RowShare, "......xx"},
                                                              {Write, "....xxxx"},
                                                              {ShareUpdateExclusive, "...xxxxx"},
                                                              {Share, "..xx.xxx"},
                                                              {ShareRowExclusive, "..xxxxxx"},
                                                              {ExclusiveOfWriters, ".xxxxxxx"},
                                                              {Exclusive, "xxxxxxxx"}};
  for (const auto& [held, expected] : rows) {
    TestTransaction holder(*store);
    holder.lock("a", held);
    std::string conflicts;
    for (const auto& row : rows) {
      const auto state =
          state_of([&] { TestTransaction(*store).lock("a", row.first, without_waiting); });
      conflicts += state == "55P03" ? 'x' : '.';
    }
    EXPECT_EQ(conflicts, expected);
  }
}

TEST_F(Concurrency, ExactlyOneSideOfADeadlockFails) {
  TestTransaction first(*store);
  TestTransaction second(*store);
  first.lock("a", LockMode::Exclusive);
  second.lock("b", LockMode::Exclusive);
  const auto cross = [](TestTransaction& transaction, const char* table) {
    std::string state = state_of([&] { transaction.lock(table, LockMode::Exclusive); });
    transaction.get().rollback();
    return state;
  };
  auto other = std::async(std::launch::async, [&] { return cross(first, "b"); });
  const std::string own = cross(second, "a");
  EXPECT_EQ((std::set{own, other.get()}), (std::set<std::string>{"00000", "40P01"}));
}

TEST_F(Concurrency, AWaitEndsWithItsTimeoutOrCancellation) {
  TestTransaction holder(*store);
  holder.lock("a", LockMode::Exclusive);
  const auto wait_with = [&](LockWait wait) {
    return state_of([&] { TestTransaction(*store).lock("a", LockMode::Write, wait); });
  };
  EXPECT_EQ(wait_with({.timeout_ms = 5}), "55P03");
  Cancellation cancellation;
  auto waiter = std::async(std::launch::async, wait_with, LockWait{&cancellation});
  cancellation.cancel({SqlState::QueryCanceled, "canceled"});
  EXPECT_EQ(waiter.get(), "57014");
}

TEST_F(Concurrency, AnOldSnapshotCannotTakeANameOrChangeWhatOthersHave) {
  in_transaction(*store, [](TestTransaction& t) { t.insert("a", {{1, "0"}, {2, "0"}}); });
  TestTransaction old(*store, IsolationLevel::RepeatableRead);
  old.read("a");
  in_transaction(*store, [](TestTransaction& t) {
    add_to(t, "a", 1, 1);
    t.truncate("b");
    t.create("c");
  });
  old.get().savepoint("s");
  EXPECT_EQ(state_of([&] { add_to(old, "a", 1, 1); }), "40001");
  old.get().rollback_to_savepoint("s");
  EXPECT_EQ(state_of([&] { old.insert("b", {{1}}); }), "40001");
  old.get().rollback_to_savepoint("s");
  add_to(old, "a", 2, 1);
  old.create("c");
  EXPECT_EQ(state_of([&] { old.commit(); }), "40001");
  EXPECT_EQ(store->tables()["a"], (TestRows{{1, "1"}, {2, "0"}}));
}

}  // namespace
}  // namespace asofdb
