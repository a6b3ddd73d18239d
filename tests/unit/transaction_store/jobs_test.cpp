#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "storage/part/chunk.h"
#include "tests/unit/transaction_store/orderly_scheduler.h"
#include "tests/unit/transaction_store/test_store.h"

// Seals and merges, held up at each of their steps while other work goes on.
namespace asofdb {
namespace {

bool correct_every_third(TestRow& row) {
  if (row.k % 3 == 0) row.v = row.v.value_or("") + "u";
  return row.k % 3 == 0;
}

bool is_doomed(const TestRow& row) {
  return row.k % 12 == 0 || row.k % 7 == 0;
}

// Table "a" has three parts, a tail, and side rows for all of them.
struct UntidyStore {
  UntidyStore() {
    spdlog::set_level(spdlog::level::off);
    in_transaction(store, [](TestTransaction& t) {
      for (const char* table : {"a", "b"}) t.create(table, false);
      t.insert("a", numbered_rows(0, 190));
    });
    in_transaction(store, [](TestTransaction& t) { t.insert("a", numbered_rows(190, 2)); });
    in_transaction(store, [](TestTransaction& t) { t.update("a", correct_every_third); });
    std::ranges::for_each(expected, correct_every_third);
  }

  TablePtr table(const char* name) {
    return TestTransaction(store).lock(name, LockMode::Reference);
  }
  Task<void> vacuum(const char* name, Cancellation* cancellation = nullptr) {
    return store.instance().vacuum({table(name)}, cancellation);
  }
  void change(TestTransaction& t) {
    t.insert("a", numbered_rows(192, 2));
    t.remove("a", is_doomed);
    t.update("a", correct_every_third);
    std::ranges::copy(numbered_rows(192, 2), std::back_inserter(expected));
    std::erase_if(expected, is_doomed);
    std::ranges::for_each(expected, correct_every_third);
  }

  std::shared_ptr<FileSystem> disk = make_memory_file_system();
  TestStore store{test_options(disk)};
  TestRows expected = numbered_rows(0, 192);
};

// `run` returns whether the job got to that call.
void at_each_call(const std::function<bool(UntidyStore&, size_t call)>& run) {
  for (size_t call = 0; !testing::Test::HasFailure(); ++call) {
    SCOPED_TRACE(call);
    UntidyStore untidy;
    const bool was_held = run(untidy, call);
    EXPECT_EQ(untidy.store.tables()["a"], untidy.expected);
    if (was_held) continue;
    EXPECT_GT(call, 10U);
    return;
  }
}

TEST(Jobs, ACommitInTheMidstOfAVacuumIsKept) {
  at_each_call([](UntidyStore& s, size_t call) {
    return interleave(s.vacuum("a"), call,
                      [&] { in_transaction(s.store, [&](TestTransaction& t) { s.change(t); }); });
  });
}

TEST(Jobs, ATransactionFollowsItsRowsOutOfAHalfFoldedSidePart) {
  for (const auto isolation : {IsolationLevel::ReadCommitted, IsolationLevel::RepeatableRead}) {
    at_each_call([&](UntidyStore& s, size_t call) {
      TestTransaction writer(s.store, isolation);
      s.change(writer);
      const bool was_held = interleave(s.vacuum("a"), call, [&] {
        EXPECT_EQ(writer.read("a"), s.expected);
        writer.commit();
      });
      if (!was_held) writer.commit();
      return was_held;
    });
  }
}

TEST(Jobs, AVacuumCanBeCancelledAndTakenUpAgain) {
  size_t cancelled = 0;
  at_each_call([&](UntidyStore& s, size_t call) {
    Cancellation cancellation;
    const std::string state = state_of([&] {
      interleave(s.vacuum("a", &cancellation), call,
                 [&] { cancellation.cancel({SqlState::QueryCanceled, "cancelled"}); });
    });
    if (state != "00000") EXPECT_EQ(state, "57014");
    cancelled += state != "00000" ? 1 : 0;
    sync_wait(s.vacuum("a"));
    return cancellation.is_cancelled();
  });
  EXPECT_GT(cancelled, 10U);
}

TEST(Jobs, ASlowOneHoldsUpNoOtherTable) {
  UntidyStore s;
  const uint64_t checkpoints = s.store.instance().metrics().checkpoints;
  EXPECT_TRUE(interleave(s.vacuum("a"), 8, [&] {
    in_transaction(s.store, [](TestTransaction& t) { t.insert("b", numbered_rows(0, 2)); });
    const uint64_t blocks = s.store.instance().metrics().blocks_written;
    sync_wait(s.vacuum("b"));
    EXPECT_GT(s.store.instance().metrics().blocks_written, blocks);
    EXPECT_EQ(s.store.instance().metrics().checkpoints, checkpoints + 1);
  }));
}

TEST(Chunks, CommitsThatFailLeaveNoStringsBehind) {
  MemoryPool memory;
  const auto columns = with_hidden_columns({{1, TypeId::Text}});
  const auto rows = [](RowId first, uint32_t count) {
    return Batch{{Vector::constant(Value::text(std::string(10'000, 'x')), count),
                  consecutive_ids(first, count), Vector::constant(Value::int8(0), count)},
                 count};
  };
  const ChunkPtr committed =
      Chunk::create(first_chunk_id, asofdb::Run::Main, columns, rows(0, 5), &memory);
  for (const uint32_t count : {20, 1}) {
    committed->extended(columns, rows(5, count));
    const size_t used = memory.used();
    for (int i = 0; i < 100; ++i) committed->extended(columns, rows(5, count));
    EXPECT_EQ(memory.used(), used);
  }
}

}  // namespace
}  // namespace asofdb
