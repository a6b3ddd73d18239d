#include "executor/query.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <thread>

#include "common/async/thread_pool.h"
#include "executor/spill/spill_space.h"
#include "tests/unit/executor_query/counting_plans.h"

namespace asofdb {
namespace {

constexpr size_t endless = size_t{1} << 50;

// Runs nothing until asked, on the test's own thread, so that a test can tell when all is idle.
class ManualScheduler final : public Scheduler {
 public:
  void post(std::coroutine_handle<> coroutine) override { waiting_.push_back(coroutine); }
  void post_blocking(std::function<void()> call) override { call(); }
  size_t worker_count() const override { return 3; }
  // A time slice is a number of steps.
  bool should_yield() const override { return ++steps_ % 64 == 0; }

  bool run_one() {
    if (waiting_.empty()) return false;
    const std::coroutine_handle<> next = waiting_.front();
    waiting_.pop_front();
    next.resume();
    return true;
  }
  void run_until_idle() {
    while (run_one()) {
    }
  }
  void finish(Task<void> task) {
    bool is_done = false;
    start_detached(std::move(task), [&](const std::exception_ptr& error) {
      EXPECT_FALSE(error);
      is_done = true;
    });
    while (!is_done) ASSERT_TRUE(run_one());
  }

 private:
  std::deque<std::coroutine_handle<>> waiting_;
  mutable size_t steps_ = 0;
};

// Reads until the end, or until there are `enough` values.
Task<void> read_values(Query& query, std::vector<int64_t>& values, size_t enough = endless) {
  while (values.size() < enough) {
    const std::optional<ResultChunk> chunk = co_await query.next(nullptr);
    if (!chunk) co_return;
    const auto* first = chunk->batch.columns[0].values<int64_t>();
    values.insert(values.end(), first, first + chunk->rows);
  }
}

std::vector<int64_t> counting(size_t count, int64_t first = 0) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

SqlState failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const SqlError& error) {
    return error.state();
  }
  return SqlState::SuccessfulCompletion;
}

class QueryTest : public testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(memory.used(), 0U); }

  Settings settings;
  FunctionContext functions{settings};
  MemoryPool memory;
  ManualScheduler manual;
  std::vector<int64_t> values;
};

TEST_F(QueryTest, KeepsOrderAcrossWorkers) {
  ThreadPool pool(4);
  settings.debug_batch_rows = 7;
  Query query(CountingPlan(50'000).plan(), functions, {pool, memory});
  sync_wait(read_values(query, values));
  EXPECT_EQ(values, counting(50'000));
}

TEST_F(QueryTest, ShortQueryNeedsNoWorker) {
  Query query(CountingPlan(100).compute(1, "+").sort_descending().plan(), functions,
              {manual, memory});
  start_detached(read_values(query, values), [](const std::exception_ptr&) {});
  EXPECT_EQ(values.size(), 100U);
  EXPECT_FALSE(manual.run_one());
}

TEST_F(QueryTest, StoppedReaderHoldsBoundedMemoryAndNoWorker) {
  const CountingPlan plan(endless);
  Query query(plan.plan(), functions, {manual, memory});
  manual.finish(read_values(query, values, 1));
  manual.run_until_idle();
  const size_t read_ahead = plan.table().rows_read();
  EXPECT_GT(memory.used(), 0U);
  EXPECT_LT(memory.peak(), size_t{16} << 20);

  manual.finish(read_values(query, values, read_ahead + 100'000));
  EXPECT_EQ(values, counting(values.size()));
  manual.finish(query.close());
}

TEST_F(QueryTest, WorkersOfAnAbandonedQueryStop) {
  {
    Query query(CountingPlan(endless).plan(), functions, {manual, memory});
    manual.finish(read_values(query, values, 1));
  }
  manual.run_until_idle();
  EXPECT_GT(memory.peak(), 0U);
}

TEST_F(QueryTest, LongQueryTakesTurnsAndCanBeCancelled) {
  // One batch of the left input makes twenty million rows.
  Query runaway(CountingPlan(endless).join(10'000, std::nullopt).plan(), functions,
                {manual, memory});
  Cancellation statement;
  SqlState outcome = SqlState::SuccessfulCompletion;
  const auto run = [&]() -> Task<void> { co_await runaway.run(&statement); };
  start_detached(run(), [&](const auto& error) { outcome = to_sql_error(error).state(); });

  Query other(CountingPlan(100'000).plan(), functions, {manual, memory});
  manual.finish(read_values(other, values));
  EXPECT_EQ(values.size(), 100'000U);

  statement.cancel(SqlError(SqlState::QueryCanceled, "cancelled"));
  manual.run_until_idle();
  EXPECT_EQ(outcome, SqlState::QueryCanceled);
}

TEST_F(QueryTest, OneFailureStopsAllWorkers) {
  ThreadPool pool(4);
  Query query(CountingPlan(endless).compute(100'000, "-").compute(1, "/").plan(), functions,
              {pool, memory});
  EXPECT_EQ(failure_of([&] { sync_wait(read_values(query, values)); }), SqlState::DivisionByZero);
  EXPECT_LE(values.size(), 100'000U);
}

TEST_F(QueryTest, OperatorsThatOutgrowMemorySpillOrFail) {
  constexpr size_t rows = 80'000;
  constexpr size_t limit = size_t{3} << 20;
  settings.debug_batch_rows = 512;
  const std::function<void(CountingPlan&)> steps[] = {
      [](CountingPlan& plan) { plan.sort_descending(); },
      [](CountingPlan& plan) { plan.distinct(); },
      [](CountingPlan& plan) { plan.join(2 * rows, CompareOp::Equal); },
      [](CountingPlan& plan) { plan.running_count(); },
  };
  ThreadPool pool(2);
  SpillSpace spill_space(testing::TempDir());
  for (const auto& step : steps) {
    SCOPED_TRACE(&step - steps);
    CountingPlan plan(rows);
    step(plan.compute(rows, "-"));
    MemoryPool less_than_the_rows(memory, rows * sizeof(int64_t) - 1);
    Query in_memory(plan.plan(), functions, {pool, less_than_the_rows});
    EXPECT_EQ(failure_of([&] { sync_wait(in_memory.run(nullptr)); }), SqlState::OutOfMemory);
    EXPECT_EQ(memory.used(), 0U);

    MemoryPool limited(memory, limit);
    Query spilling(plan.plan(), functions, {pool, limited, &spill_space});
    values.clear();
    sync_wait(read_values(spilling, values));
    std::ranges::sort(values);
    EXPECT_TRUE(values == counting(rows, 1));
    EXPECT_GT(spilling.stats().find(*spilling.plan().root)->bytes_spilled, 0U);
    EXPECT_EQ(spill_space.used(), 0U);
  }
}

}  // namespace
}  // namespace asofdb
