#include "common/async/memory_queue.h"

#include <gtest/gtest.h>

#include <list>

#include "tests/support/manual_clock.h"

namespace asofdb {
namespace {

constexpr size_t megabyte = size_t{1} << 20;

class MemoryQueueTest : public testing::Test {
 protected:
  static constexpr size_t limit = 256 * megabyte;

  // Waiters go on when the test lets them, since the queue wakes them under its lock.
  struct Wakeups final : Scheduler {
    void post(std::coroutine_handle<> coroutine) override { woken.push_back(coroutine); }
    void post_blocking(std::function<void()> call) override { call(); }
    size_t worker_count() const override { return 2; }
    bool should_yield() const override { return false; }
    std::vector<std::coroutine_handle<>> woken;
  };

  struct FakeQuery {
    FakeQuery(MemoryQueueTest& test, int32_t owner)
        : pool(test.server), ticket(test.queue, pool, test.wakeups, owner), held(pool) {}

    MemoryPool pool;
    MemoryQueue::Ticket ticket;
    MemoryCharge held;
    Cancellation cancellation;
    char state = 'r';  // running, waiting or failed
    bool is_busy = true;
  };

  void TearDown() override {
    for (FakeQuery& query : queries) query.cancellation.cancel({SqlState::QueryCanceled, "ended"});
    states();
    queries.clear();
    EXPECT_EQ(queue.load().admitted + queue.load().waiting, 0U);
  }

  FakeQuery& start(size_t bytes) {
    FakeQuery& query = queries.emplace_back(*this, ++last_owner);
    query.held.add(bytes);
    if (!query.ticket.needs_admission()) return query;
    query.state = 'w';
    start_detached(query.ticket.wait(query.cancellation),
                   [&query](const std::exception_ptr& error) { query.state = error ? 'f' : 'r'; });
    return query;
  }
  void start_large(int count) {
    for (int i = 0; i < count; ++i) start(9 * megabyte);
  }

  // A letter for each query, oldest first.
  std::string states() {
    for (const auto coroutine : std::exchange(wakeups.woken, {})) coroutine.resume();
    std::string letters;
    for (const FakeQuery& query : queries) letters += query.state;
    return letters;
  }

  void outlast_settling_time() {
    for (const Duration step :
         {MemoryQueue::settling_time / 10, MemoryQueue::settling_time + Duration(1)}) {
      for (FakeQuery& query : queries) {
        if (query.is_busy) query.ticket.note_progress();
      }
      clock.advance(step);
    }
  }

  ManualClock clock;
  Wakeups wakeups;
  MemoryPool server{limit};
  size_t cached = 0;
  MemoryQueue queue{server, 2, [this] { return cached; }, clock};
  std::list<FakeQuery> queries;
  int32_t last_owner = 0;
};

TEST_F(MemoryQueueTest, AdmitsInOrderAsOthersEnd) {
  start_large(7);
  EXPECT_EQ(states(), "rrrrwww");
  EXPECT_FALSE(queue.is_waiting(4));
  EXPECT_TRUE(queue.is_waiting(5));
  EXPECT_EQ(queue.load().waits, 3U);
  // What the waiting queries hold is missing from the last share.
  queries.pop_front();
  queries.pop_front();
  EXPECT_EQ(states(), "rrrww");
  queries.pop_front();
  EXPECT_EQ(states(), "rrrr");
}

TEST_F(MemoryQueueTest, SharesDivideWhatOthersDoNotHold) {
  MemoryCharge cache(server);
  cache.add(cached = 100 * megabyte);
  MemoryCharge tables(server);
  tables.add(56 * megabyte);
  const FakeQuery& first = start(9 * megabyte);
  EXPECT_EQ(first.ticket.share(), 200 * megabyte);
  EXPECT_EQ(start(9 * megabyte).ticket.share(), 100 * megabyte);
  EXPECT_EQ(first.ticket.share(), 100 * megabyte);
  states();
  queries.pop_back();
  EXPECT_EQ(first.ticket.share(), 200 * megabyte);
}

TEST_F(MemoryQueueTest, OnlySmallQueriesPassAQueryThatCannotSpill) {
  start(200 * megabyte);
  start_large(1);
  start(megabyte);
  outlast_settling_time();
  EXPECT_EQ(states(), "rwr");
}

TEST_F(MemoryQueueTest, AllowancesShrinkInACrowd) {
  for (int i = 0; i < 200; ++i) start(0);
  EXPECT_FALSE(queries.front().ticket.needs_admission(256 << 10));
  EXPECT_TRUE(queries.front().ticket.needs_admission(megabyte));
}

TEST_F(MemoryQueueTest, CancellingEndsTheWait) {
  start_large(6);
  queries.back().cancellation.cancel({SqlState::QueryCanceled, "cancelled"});
  EXPECT_EQ(states(), "rrrrwf");
  queries.pop_back();
  EXPECT_EQ(queue.load().waiting, 1U);
}

TEST_F(MemoryQueueTest, NothingWaitsForStalledQueriesAlone) {
  FakeQuery& cursor = start(210 * megabyte);
  start_large(2);
  outlast_settling_time();
  EXPECT_EQ(states(), "rww");
  cursor.is_busy = false;
  outlast_settling_time();
  EXPECT_EQ(states(), "rrw");
  EXPECT_EQ(std::next(queries.begin())->ticket.share(), (256 - 210 - 9) * megabyte);
}

TEST_F(MemoryQueueTest, LongQueriesThatHoldLittleMakeRoom) {
  for (int i = 0; i < 16; ++i) start(0);
  for (int i = 0; i < 5; ++i) start(3 * megabyte);
  EXPECT_EQ(states().substr(16), "rrrrw");
  outlast_settling_time();
  EXPECT_EQ(states().substr(16), "rrrrr");
}

}  // namespace
}  // namespace asofdb
